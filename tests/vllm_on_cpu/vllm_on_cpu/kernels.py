"""In plain torch, the C++ kernels that vLLM's CPU runner needs for a decoder, and its wheel lacks.

A request has a row in the batch, and an `index` into the tensors that outlive a step.
"""

from itertools import pairwise

import torch


def requests(indices, starts):
    """Each request's index, and the slice of the batch's tokens that is its own."""
    spans = (slice(*pair) for pair in pairwise(starts.tolist()))
    return zip(indices.tolist(), spans, strict=False)


def gather_block_table_cpu(table, out, indices, *_):
    out[: len(indices)] = table[indices]


def compute_slot_mapping_cpu(table, slots, indices, starts, positions, size, enabled, padding):
    slots.fill_(padding)
    for index, new in requests(indices, starts):
        slots[new] = table[index, positions[new] // size] * size + positions[new] % size


def prepare_prefill_inputs_cpu(ids, _, indices, starts, tokens, prompt_lengths, computed):
    for index, new in requests(indices, starts):
        if computed[index] < prompt_lengths[index]:
            ids[new] = tokens[index, computed[index] :][: new.stop - new.start]


def prepare_pos_seq_lens_cpu(indices, starts, computed, positions, lengths):
    lengths.zero_()
    for row, (index, new) in enumerate(requests(indices, starts)):
        lengths[row] = computed[index] + new.stop - new.start
        positions[new] = torch.arange(computed[index], lengths[row])


def combine_sampled_and_draft_tokens_cpu(ids, indices, last, starts, lengths, prompt_lengths, *_):
    ends = starts[1 : len(indices) + 1].long() - 1
    is_decoding = lengths[: len(indices)] > prompt_lengths[indices]
    ids[ends[is_decoding]] = last[indices[is_decoding], 0].to(ids.dtype)
    return ends


def post_update_cpu(indices, computed, last, counts, sampled, is_new, _, starts, tokens, totals):
    for row, (index, new) in enumerate(requests(indices, starts)):
        computed[index] += new.stop - new.start
        if is_new[row]:
            last[index] = tokens[index, totals[index]] = sampled[row, 0]
            totals[index] += 1


def gumbel_sample_cpu(logits, indices, temperatures, seeds, positions, *_):
    noise = torch.ones_like(logits, dtype=torch.float32)
    for row, index in enumerate(indices.tolist()):
        if temperatures[index]:
            seed = hash((int(seeds[index]), int(positions[row])))
            noise[row].exponential_(generator=torch.Generator().manual_seed(seed))
    return (logits - noise.log()).argmax(-1)


def cpu_attn_reshape_and_cache(key, value, keys, values, slots, *_):
    size = keys.shape[2]  # a cache is [block, head, place in block, width]
    for new, cache in (key, keys), (value, values):
        cache[slots // size, :, slots % size] = new[: len(slots)]


def cpu_attention_with_kv_cache(query, keys, values, out, starts, lengths, scale, *others):
    causal, alibi, window, table, cap, *_ = others
    assert causal and alibi is None and window == -1 and not cap
    for row, (length, new) in enumerate(requests(lengths, starts)):
        blocks = table[row, : -(-length // keys.shape[2])]
        k, v = (c[blocks].transpose(0, 1).flatten(1, 2)[None, :, :length] for c in (keys, values))
        q = query[new].transpose(0, 1)[None]
        seen = torch.ones(q.shape[2], length, dtype=torch.bool).tril(length - q.shape[2])
        out[new] = torch.nn.functional.scaled_dot_product_attention(
            q, k, v, seen, scale=scale, enable_gqa=True
        )[0].transpose(0, 1)
