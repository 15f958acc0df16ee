# The paper's study, and the default of every setting. Put what you change in a file of your own:
#     snakemake --cores 8 results/table2.csv --configfile mine.yaml
# Maps merge and lists replace. Relative paths start at the working directory.

results: results
# All that is large or dear: dumps, weights, checkpoints, model replies. Point it at scratch space
# that every node can reach, and keep `replies/`: it is what you have paid for.
cache: cache
language: en # of the answers and the riddles, as a BCP 47 tag such as de or zh; see docs/languages.md

# Your site. Nothing here changes a result, so editing it reruns nothing.
compute:
  device: auto # cuda on a cluster or where an NVIDIA driver is installed, else cpu
  cuda: 13 # the GPU stack that is built under `cache`. 13 needs driver 580 or later, and 12 needs 525
  gpu_python: null # or the Python of your own environment; docs/cluster.md says what it needs
  account: null # SLURM's names. null leaves each to SLURM
  partition: null
  cpu_partition: null # for jobs that need no GPU; null is `partition`
  qos: null
  constraint: null # features that the nodes must have, as for `sbatch --constraint`
  cpu_constraint: null # for jobs that need no GPU; null is `constraint`
  gpu_type: null # SLURM's name for it, such as a100-80gb (`sinfo -o %G`); null takes any
  gpu_memory_gb: null # of one GPU, to choose parallelism by. null asks this machine, and is 80 on a cluster
  cpus_per_gpu: 4 # a job that takes a whole node should ask for all of its cores
  memory_gb_per_gpu: 30 # and all of its host memory, where the optimiser is kept
  cpu_job_cores: 8 # with `device: cpu`
  cpu_job_memory_gb: 16
  generation_hours: 24 # time limits. A job that reaches one requeues itself, and goes on from there
  training_hours: 48
  # A job counts as hung when no reply, rollout or part of an update is finished for this long.
  stall_minutes: null # null is 30, and one more for each 1,000 tokens that a response may have
  rehearse: true # before a run on GPUs, check the kernels and train a shallow copy of its model for a step

wikidata:
  # A URL or a local path, which is read in place. The gzip is 156 GB; .bz2 is smaller but far slower.
  dump: https://dumps.wikimedia.org/wikidatawiki/entities/latest-all.json.gz
  sparql: null # https://query.wikidata.org/sparql asks for just the taxonomy's classes, in place of the dump
  qrank: https://qrank.toolforge.org/download/qrank.csv.gz # or a local path
  contact: null # your e-mail address or web page. Wikimedia requires one in each request
  snapshot: null # what is fetched once is used for good. Write anything new, such as today's date, to update

# For the optional target results/taxonomy/proposal.csv, in which a model proposes a taxonomy.
taxonomy:
  model: null # null is riddles.generator
  domains: [Objects, Phenomena, Abstract Entities] # the H1 categories: the paper's, or such as [Cooking]
  categories: 4 # H2 categories to ask for in each domain
  seeds: 4 # and seeds in each of those

answers:
  taxonomy: null # a table with h1, h2, h3, qid and optionally max_depth; null is metar/answers/taxonomy.tsv
  quota: 1000 # K: the most answers for each H2, shared evenly among its seeds
  min_sitelinks: 20 # τ: an answer has more than this. Raise it for better-known answers
  max_words: 2 # longer names are hard to match
  max_depth: 4 # subclass steps below a seed. Fewer miss "sword"; more drift off the topic
  blocklist: [shipped] # files of labels or Q-ids. `shipped` is metar/answers/blocklist.tsv; the paper has []. The default spares `file`
  candidates: null # C_s: keep this many of a seed by sitelinks before ranking by QRank; null keeps all
  file: null # your own table instead of Wikidata: answer, and optionally description, aliases, h1, h2, h3
  limit: null # a pilot on this many answers, spread over the taxonomy. The full run reuses its replies

# A catalogue: an entry that nothing selects costs nothing. docs/configuration.md lists the keys.
# An entry of yours that gives `base_url` or `weights` replaces the one of its name here whole.
# Prices are US dollars for a million tokens, as of January 2027. The budget is only as good as
# they are, so check them. `flex: true` halves those of an OpenAI model that offers it, for slower replies.
models:
  gpt-6.2-sol:
    <<: &openai {base_url: "https://api.openai.com/v1", api_key_env: OPENAI_API_KEY}
    model: gpt-6.2-sol
    sampling: {reasoning_effort: medium}
    price: {input: 2, output: 10, cache_write: 2.50}
  gpt-6.1-terra:
    <<: *openai
    model: gpt-6.1-terra
    sampling: {reasoning_effort: low}
    price: {input: 1, output: 5, cache_write: 1.25}
  gpt-6-luna:
    <<: *openai
    model: gpt-6-luna
    sampling: {reasoning_effort: none}
    price: {input: 0.10, output: 0.50, cache_write: 0.125}
  deepseek-v4.1-flash:
    <<: &openrouter
      base_url: https://openrouter.ai/api/v1
      api_key_env: OPENROUTER_API_KEY
      extra_body: {provider: {require_parameters: true}} # or a host may drop the output cap
    model: deepseek/deepseek-v4.1-flash-1214
    price: {input: 0.15, output: 0.60}
  deepseek-r1:
    <<: *openrouter
    model: deepseek/deepseek-r1
    price: {input: 0.70, output: 2.50}
  gpt-oss-120b:
    <<: *openrouter
    model: openai/gpt-oss-120b
    price: {input: 0.10, output: 0.50}
  llama-3.3-70b:
    <<: *openrouter
    model: meta-llama/llama-3.3-70b-instruct
    price: {input: 0.59, output: 0.79}
  qwen3-8b:
    weights: Qwen/Qwen3-8B
    replicas: 1 # copies on one node that share the requests. Raise it to evaluate sooner
    sampling: &thinking {temperature: 0.6, top_p: 0.95, top_k: 20, max_tokens: 32768} # Qwen's advice
  qwen3-14b:
    weights: Qwen/Qwen3-14B
    sampling: *thinking
  qwq-32b:
    weights: Qwen/QwQ-32B
    gpus: 4
    sampling: *thinking

# The cap on paid calls, over all that shares `cache`. None is made until you set it. Run a pilot with
# `answers.limit: 50` and a few dollars, and scale what it spent; a full run is on the order of $1,000.
budget_usd: null
# Whether replies are bought and runs trained again when only METAR has changed, or `cache` is lost.
# Such a run stops and gives the cost. To pay it, add `--config pay_again=true` that once.
pay_again: false

# When a guess is the answer. `normalised` ignores case, accents, articles, punctuation and plurals,
# and accepts aliases. `exact` is the paper's bare equality, which fails "Violins" for "violin".
matching: normalised

# Your own template files; null is the one in metar/prompts/, which a study made by `metar init` has a copy of.
prompts:
  taxonomy: null
  draft: null
  solve: null
  review: null
  revise: null
  multiple_choice: null
  math: null
  match: null
  metaphors: null
  aime: null
  korbench: null
  literal_draft: null # these four take the others' places for the `literal` control
  literal_solve: null
  literal_review: null
  literal_revise: null

riddles:
  generator: gpt-6.2-sol # your strongest model, in all three roles
  reviewer: gpt-6.2-sol
  reviser: gpt-6.2-sol
  # Mix families and strengths: a riddle passes when some solve it and some do not. Stronger solvers
  # make harder riddles. None may be the generator, reviewer or reviser.
  solvers: [gpt-6.1-terra, deepseek-v4.1-flash, deepseek-r1, gpt-oss-120b, gpt-6-luna, llama-3.3-70b]
  per_answer: 1 # riddles for each answer. Each further one takes its images from another field
  imagery: [ # those fields. Each answer takes them in an order of its own
    sailing, music, cooking, war, farming, theatre, weather, royalty, family life, law courts,
    gardening, trade, astronomy, sewing, medicine, sport, school, architecture, birds, rivers,
    mining, dance, travel, crime, painting, hunting, the circus, banking, fairy tales, insects,
    the desert, chess, railways, courtship, the forge, the deep sea, forests, libraries, festivals, sleep]
  max_rounds: 10 # trials of a riddle, its first draft included. A round with nobody left is free
  max_pass_rate: 0.9 # θ: the largest share of solvers that may be right. Lower is harder
  max_unusable_share: 0.75 # stop if more of a model's replies are refused, cut off or untagged. 1 never stops
  only_cached: false # true asks no model, and keeps the riddles that are finished: for when the budget has run out
  # For a small reviewer on a CPU, which says "true" too readily: it judges one answer at a time, and
  # accepts only if the logit of "true" leads that of "false" by more than this. null: a free reply.
  review_margin: null
  judge: null # says which clues are figurative, for results/quality/metaphors.parquet. null is the reviewer
  min_figurative: null # 0.5 sends a riddle back to the reviser unless half its clues are figurative
  holdout: 0.05 # share of answers whose riddles are kept out of training; the paper has none
  file: null # ready riddles instead of generated ones: riddle, answer. A path, an export's folder, or hf://datasets/OWNER/NAME/FILE
  edits: null # your table of changes: `answer` or `id`, and any of `drop`, `riddle` and `aliases`
  probe_limit: null # results/difficulty/MODEL.parquet asks a fixed random sample of this many; null asks all
  license: null # for the export's card, by the hub's name for it, such as cc-by-4.0

training: # the paper's Table 11. Any of these can be set again in a run
  nodes: 1
  gpus_per_node: 8
  seed: 0
  learning_rate: 1.0e-6
  batch_size: 256 # riddles a step, in one update. The training split must have at least this many
  group_size: 16 # rollouts of each riddle
  temperature: 1.0
  max_prompt_tokens: 2048
  max_response_tokens: 32768 # the main cost. Reasoning that is cut off earns no reward
  clip_low: 0.2
  clip_high: 0.28
  dynamic_sampling: true # replace each group that is all right or all wrong
  recipe: paper # async and fast take fewer GPU hours and depart from the paper; see docs/training.md
  max_batches_per_step: 20 # stop if this many batches of riddles do not give one of mixed groups
  lora: null # {rank: 32} trains an adapter in place of all weights. It wants ten times the learning rate
  save_every: 5 # steps between checkpoints, so the most that a crash can cost
  test_every: 10 # steps between trials of the held-out riddles, for Figure 7; null has none
  sequence_parallel: null # GPUs that share a sequence in training; null chooses by the model and the GPUs
  tensor_parallel: null # GPUs that share a model in rollouts; likewise
  loggers: [] # tensorboard, wandb. Both write under the run's checkpoints, with no network
  verl: {} # verl's own keys, such as {actor_rollout_ref.actor.optim.weight_decay: 0.1}; see docs/training.md
  # A run may also have its own `data`, a `baseline`, a `sweep`, `keep_steps` and a `control`.
  runs:
    - {name: qwen3-8b-metar, backbone: qwen3-8b, steps: 120, nodes: 8}
    - {name: qwen3-14b-metar, backbone: qwen3-14b, steps: 130, nodes: 8}
    - {name: qwq-32b-metar, backbone: qwq-32b, steps: 125, nodes: 32}
    # Only Table 3 waits for a run that has a twin with dynamic sampling.
    - {name: qwen3-8b-metar-no-ds, backbone: qwen3-8b, steps: 120, nodes: 8, dynamic_sampling: false}
    - {name: qwen3-14b-metar-no-ds, backbone: qwen3-14b, steps: 130, nodes: 8, dynamic_sampling: false}

# A catalogue. `source` is a local path in the benchmark's upstream format, or null for the pinned
# public one; `limit` takes a fixed random sample of the questions, for a trial. A table of your own
# takes `source`, `columns` and `checker`, as in metar/configs/evaluate.yaml.
benchmarks:
  aime2024: {source: null, repeats: 32, limit: null}
  gpqa: {source: null, repeats: 16, limit: null} # gated: accept its terms on Hugging Face, and set HF_TOKEN
  commonsenseqa: {source: null, repeats: 3, limit: null}
  hellaswag: {source: null, repeats: 3, limit: null}
  enigmata: {source: null, repeats: 3, limit: null}
  korbench: {source: null, repeats: 3, limit: null}
  riddlesense: {source: null, repeats: 3, limit: null}
  riddles: {source: null, repeats: 3, limit: null} # the held-out riddles

evaluation:
  models: [] # more rows, at 59,000 calls each. Each training run and its backbone are there already
  benchmarks: [aime2024, gpqa, commonsenseqa, hellaswag, enigmata, korbench, riddlesense, riddles]

analysis: # Figures 8 to 10, which compare one run's responses across benchmarks and with its backbone's
  run: null # null is the first
  sample: 300 # questions of each benchmark
  embedder: sentence-transformers/all-mpnet-base-v2 # a hub id or a folder
