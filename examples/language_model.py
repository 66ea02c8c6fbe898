"""A small language model from Hugging Face plays Voilà l'ours, and is scored by exact regret.

The ring is tiny, since the model is asked about every position that it can reach. The first run
downloads the model, which takes 270 MB.
"""

import argparse
from functools import cache

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from zoobreak import agents

GAME, RULES = "voila_lours", {"num_players": 1, "tokens": 3, "tiles": (3, 2, 0, 0)}
MAX_REPLY_TOKENS = 16


def replier(name):
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    # An exact score needs one answer to each prompt, so the model must not sample.
    @cache
    def reply(prompt):
        chat = [{"role": "user", "content": prompt}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        tokens = model.generate(**inputs, max_new_tokens=MAX_REPLY_TOKENS, do_sample=False)
        return tokenizer.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    return reply


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    name = parser.parse_args().model
    agent = agents.TextAgent(replier(name), GAME, **RULES)
    score, chance = (
        agents.evaluate(player, GAME, exact=True, **RULES) for player in (agent, "random")
    )
    print(f"best play: wins {score.best_play:.4f}")
    for label, result in (name, score), ("random", chance):
        print(f"{label}: wins {result.win_rate:.4f}, regret {result.regret:.4f}")
    print(f"Replaced by random moves: {agent.replaced_replies} of {agent.decisions} answers")
