"""A language model from Hugging Face answers the puzzles, and is scored by exact regret.

Small models seldom keep to a format, so each reply is begun for them with "Move:". The first run
downloads the model, which takes 270 MB for the default one.
"""

import argparse
import json

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from zoobreak.agents import puzzles

OPENING, MAX_REPLY_TOKENS = "Move:", 4


class Model:
    """Replies greedily, and reads only what differs from the prompt before."""

    def __init__(self, name):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.network = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16)
        self.cache, self.cached = DynamicCache(), []

    def reply(self, prompt):
        text = f"{prompt}\n\n"
        if self.tokenizer.chat_template:
            chat = [{"role": "user", "content": prompt}]
            text = self.tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=False
            )
        inputs = self.tokenizer(text + OPENING, add_special_tokens=False, return_tensors="pt")
        tokens = inputs["input_ids"][0].tolist()
        if self.cached:
            pairs = enumerate(zip(self.cached, tokens, strict=False))
            shared = next((index for index, (old, new) in pairs if old != new), len(tokens) - 1)
            self.cache.crop(shared - self.cache.get_seq_length())
        self.cached = tokens
        written = self.network.generate(
            **inputs,
            cache=self.cache,
            max_new_tokens=MAX_REPLY_TOKENS,
            do_sample=False,
            pad_token_id=self.tokenizer.eos_token_id,
        )
        reply = self.tokenizer.decode(written[0, len(tokens) :], skip_special_tokens=True)
        return OPENING + reply.partition(")")[0]  # A menu line would be cut off after its number.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rows", type=int, default=10, help="the whole test set has 1000")
    given = parser.parse_args()
    rows = sorted(puzzles.test_set()[: given.rows], key=lambda row: row["prompt"])
    print(json.dumps(puzzles.evaluate(Model(given.model).reply, rows), indent=2))
