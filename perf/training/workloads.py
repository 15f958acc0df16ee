"""Two small Llamas, each taught a rule unevenly, with riddles to train on and riddles to hold out.

A riddle is a key and two letters that do not matter. The rule gives each key its answer, and the
model confuses that with one decoy: seldom for some keys, and nearly always for others.

In `short` the model answers at once. Recipes may be tuned on it, and on nothing else that learns.
In `noisy` it first writes random letters, from none to the limit and more for hard keys, so most
of each gradient is noise and long responses are still being written when a batch is decided.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

SEEDS = (0, 1, 2)
STEPS, BATCH, GROUP = 32, 8, 16
KEYS = [f"key{number}" for number in range(24)]
LETTERS = list("bcdefghijklmnopq")
WORDS = ["[end]", "[unk]", "[assistant]", "<answer>", "</answer>", *KEYS, *LETTERS]
END, ASSISTANT, OPEN, CLOSE, FIRST_KEY, FIRST_LETTER = 0, 2, 3, 4, 5, 5 + len(KEYS)
TEMPLATE = "{% for m in messages %}{{ m.content }} {% endfor %}[assistant] "
TRAINED_A_KEY, HELD_OUT_A_KEY, SAMPLES = 8, 8, 16
MEAN_DIFFICULTY, SPREAD_OF_KEYS, SPREAD_OF_LETTERS = 0.5, 2.5, 0.5  # in logits
LESSONS, LESSON_ROWS = 1500, 48


class Workload(NamedTuple):
    seed: int
    noise_tokens: float
    """On average, for a key of middling difficulty."""
    max_tokens: int
    learning_rate: float


WORKLOADS = {"short": Workload(1, 0, 4, 1e-4), "noisy": Workload(2, 12, 96, 1e-4)}


class Rule:
    def __init__(self, workload):
        self.workload, self.random = workload, np.random.default_rng(workload.seed)
        self.answer = self.random.integers(len(LETTERS), size=len(KEYS))
        self.decoy = (self.answer + self.random.integers(1, len(LETTERS), len(KEYS))) % len(LETTERS)
        self.hardness = self.random.standard_normal(len(KEYS))
        self.distraction = self.random.standard_normal(len(LETTERS))

    def riddles(self):
        count, rows = TRAINED_A_KEY + HELD_OUT_A_KEY, []
        for key, answer in zip(KEYS, self.answer, strict=True):
            for place, pair in enumerate(self.random.choice(len(LETTERS) ** 2, count, False)):
                letters = (LETTERS[n] for n in divmod(pair, len(LETTERS)))
                split = "train" if place < TRAINED_A_KEY else "test"
                rows.append((" ".join([key, *letters]), LETTERS[answer], split))
        return pl.DataFrame(rows, ["riddle", "answer", "split"], orient="row")

    def lesson(self):
        """A prompt and response, and the chances that the model should give each next token."""
        key, letters = self.random.integers(len(KEYS)), self.random.integers(len(LETTERS), size=2)
        stop = 1 / (1 + self.workload.noise_tokens * np.exp(self.hardness[key] / 2))
        length = min(self.random.geometric(stop) - 1, self.workload.max_tokens - 4)
        noise = FIRST_LETTER + self.random.integers(len(LETTERS), size=length)
        answer, decoy = FIRST_LETTER + self.answer[key], FIRST_LETTER + self.decoy[key]
        difficulty = MEAN_DIFFICULTY + SPREAD_OF_KEYS * self.hardness[key]
        right = 1 / (1 + np.exp(difficulty + SPREAD_OF_LETTERS * self.distraction[letters].sum()))
        said = self.random.choice([answer, decoy])
        ids = [FIRST_KEY + key, *FIRST_LETTER + letters, ASSISTANT, *noise, OPEN, said, CLOSE]
        wanted = torch.zeros(len(ids), len(WORDS))
        wanted[3:-3, FIRST_LETTER:], wanted[3:-3, OPEN] = (1 - stop) / len(LETTERS), stop
        wanted[-3, answer], wanted[-3, decoy] = right, 1 - right
        wanted[-2, CLOSE] = wanted[-1, END] = 1
        return torch.tensor(ids), wanted


def untrained():
    config = LlamaConfig(
        vocab_size=len(WORDS),
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=128,
        initializer_range=0.1,
        eos_token_id=END,
        pad_token_id=END,
        bos_token_id=None,
    )
    return LlamaForCausalLM(config)


def prepare(workload, folder):
    """Writes `riddles.csv` and `backbone`."""
    torch.manual_seed(workload.seed)
    rule, model = Rule(workload), untrained()
    folder.mkdir(parents=True, exist_ok=True)
    rule.riddles().write_csv(folder / "riddles.csv")
    optimiser = torch.optim.Adam(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.005, total_steps=LESSONS)
    for _ in range(LESSONS):
        lessons = sorted((rule.lesson() for _ in range(LESSON_ROWS)), key=lambda row: len(row[0]))
        for part in (lessons[:-8], lessons[-8:]):  # the longest apart, to spare the padding
            ids, wanted = (
                torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
                for rows in zip(*part, strict=True)
            )
            loss = -(wanted * model(ids).logits.log_softmax(-1)).sum() / LESSON_ROWS
            loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[unk]"))
    words.pre_tokenizer, words.decoder = pre_tokenizers.WhitespaceSplit(), decoders.WordPiece()
    PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="[end]", pad_token="[end]", chat_template=TEMPLATE
    ).save_pretrained(folder / "backbone")
    model.save_pretrained(folder / "backbone")


def prompts_of(riddles):
    """Their tokens, and those of their answers."""
    ids = [[*map(WORDS.index, riddle.split()), ASSISTANT] for riddle in riddles["riddle"]]
    return torch.tensor(ids), torch.tensor([*map(WORDS.index, riddles["answer"])])


@torch.no_grad()
def sample(model, prompts, max_tokens):
    """Responses, filled up with END."""
    responses, live = torch.full((len(prompts), max_tokens), END), torch.arange(len(prompts))
    newest, cache = prompts, None
    for place in range(max_tokens):
        output = model(newest, past_key_values=cache, use_cache=True, logits_to_keep=1)
        tokens = torch.multinomial(output.logits[:, -1].softmax(-1), 1)[:, 0]
        responses[live, place], cache = tokens, output.past_key_values
        if not len(going_on := (tokens != END).nonzero()[:, 0]):
            break
        cache.batch_select_indices(going_on)
        live, newest = live[going_on], tokens[going_on, None]
    return responses


def is_right(responses, answers):
    opens, said, closes = responses[:, :-2], responses[:, 1:-1], responses[:, 2:]
    return ((opens == OPEN) & (said == answers[:, None]) & (closes == CLOSE)).any(1)


def accuracy(model, riddles, max_tokens):
    """Of the held-out riddles."""
    torch.manual_seed(0)
    held_out = prompts_of(riddles.filter(split="test"))
    prompts, answers = (part.repeat_interleave(SAMPLES, 0) for part in held_out)
    return is_right(sample(model, prompts, max_tokens), answers).float().mean().item()
