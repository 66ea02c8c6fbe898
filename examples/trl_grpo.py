"""TRL's GRPO trains a language model on fresh puzzles, and the test set scores it before and after.

The defaults show only that it runs. A real run needs a GPU, a larger model, and many more steps.
"""

import argparse

import torch
from datasets import Dataset
from transformers import AutoTokenizer, pipeline
from trl import GRPOConfig, GRPOTrainer

from zoobreak.agents import puzzles

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--plain", action="store_true", help="use no chat template")
parser.add_argument("--steps", type=int, default=2)
parser.add_argument("--test-rows", type=int, default=8, help="the whole test set has 1000")
parser.add_argument("--reply-tokens", type=int, default=1024, help="where a reply is cut off")
given = parser.parse_args()
tokenizer = AutoTokenizer.from_pretrained(given.model)


def as_prompt(text):
    return text if given.plain else [{"role": "user", "content": text}]


def as_seen(prompt):
    """A chat template may end with <think>. A reply that never closes that has given no move."""
    if given.plain:
        return prompt
    return tokenizer.apply_chat_template(prompt, add_generation_prompt=True, tokenize=False)


def reward(prompts, completions, **columns):
    return puzzles.reward(completions, prompts=list(map(as_seen, prompts)), **columns)


def print_score(label, trainer):
    writer = pipeline("text-generation", trainer.model.eval(), tokenizer=trainer.processing_class)
    settings = {"max_new_tokens": given.reply_tokens, "do_sample": False, "return_full_text": False}
    rows = puzzles.test_set()[: given.test_rows]
    prompts = [as_prompt(row["prompt"]) for row in rows]
    replies = [one[0]["generated_text"] for one in writer(prompts, batch_size=4, **settings)]
    rows = [row | {"prompt": as_seen(prompt)} for row, prompt in zip(rows, prompts, strict=True)]
    report = puzzles.report(rows, replies)
    low, high = report["regret_ci95"]
    print(f"{label}: regret {report['regret']:.4f} ({low:.4f} to {high:.4f})", end=", ")
    print(f"best moves {report['best']:.1%}, no move {report['no_move']:.1%}")


rows = puzzles.generate(given.steps, seed=0)  # A step draws four replies to one puzzle.
dataset = Dataset.from_list([row | {"prompt": as_prompt(row["prompt"])} for row in rows])
config = GRPOConfig(
    output_dir="grpo",
    max_steps=given.steps,
    per_device_train_batch_size=4,
    num_generations=4,
    max_completion_length=given.reply_tokens,
    scale_rewards="none",  # Divided by its group's spread, a slip would count as much as a blunder.
    use_cpu=not torch.cuda.is_available(),
    bf16=torch.cuda.is_available(),
)
trainer = GRPOTrainer(given.model, reward, config, train_dataset=dataset)
print_score("before", trainer)
trainer.train()
print_score("after", trainer)
