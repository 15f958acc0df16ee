# The paper's study, and the default of every setting. Put your changes in a file of your own:
#     snakemake --cores 8 results/table2.csv --configfile mine.yaml
# Maps are merged with these defaults, and lists replace them. Relative paths start at the working
# directory. docs/glossary.md defines the terms.

results: results
# The folder for all that is large or expensive: dumps, weights, checkpoints and model replies. On a
# cluster, use scratch space that every node can reach. Back up its `replies/`, which you have paid for.
cache: cache
language: en # of the answers and riddles, as a BCP 47 tag such as de or zh; see docs/languages.md

# Your machine or cluster. Nothing here changes a result, so editing it reruns nothing.
compute:
  device: auto # auto is cuda on a cluster or where an NVIDIA driver is installed, and otherwise cpu
  cuda: 13 # the CUDA version of the vLLM and PyTorch to install. 13 needs driver 580 or later, and 12 needs 525
  gpu_python: null # the Python of your own GPU environment (see docs/cluster.md); null installs one under `cache`
  account: null # this, `partition` and `qos` are passed to SLURM; null leaves the choice to SLURM
  partition: null
  cpu_partition: null # for jobs that need no GPU; null uses `partition`
  qos: null
  constraint: null # features that the nodes must have, as for `sbatch --constraint`
  cpu_constraint: null # for jobs that need no GPU; null uses `constraint`
  gpu_type: null # SLURM's name for the GPU, such as a100-80gb (see `sinfo -o %G`); null takes any
  gpu_memory_gb: null # of one GPU, which decides the parallelism; null detects it, or assumes 80 on a cluster
  cpus_per_gpu: 4 # if a job takes a whole node, set this so that it gets all of the node's cores
  memory_gb_per_gpu: 30 # likewise for host memory, which holds the optimiser state
  cpu_job_cores: 8 # these two size a job that runs a model with `device: cpu`
  cpu_job_memory_gb: 16
  generation_hours: 24 # SLURM time limits. A job that reaches its limit requeues itself and resumes
  training_hours: 48
  # A job counts as hung if it finishes no reply, rollout or micro-batch for this many minutes.
  stall_minutes: null # null is 30, plus one for each 1,000 tokens that a response may have
  rehearse: true # before training on GPUs, test the kernels and train a few layers of the model for one step

wikidata:
  # A URL, or a local path that is read in place. The gzip is 156 GB; the .bz2 is smaller but far slower.
  dump: https://dumps.wikimedia.org/wikidatawiki/entities/latest-all.json.gz
  sparql: null # set https://query.wikidata.org/sparql to query only the classes that you need, with no dump
  qrank: https://qrank.toolforge.org/download/qrank.csv.gz # page views of each item; a URL or a local path
  contact: null # your e-mail address or web page, which Wikimedia requires in each request
  snapshot: null # the first download is reused for ever. To update it, write any new value, such as today's date

# The taxonomy has three levels: domains (H1), categories (H2) and root classes (H3, the paper's
# "seeds"). A root class is a Wikidata item whose subclasses are the candidate answers.
# This section is only for the target results/taxonomy/proposal.csv, in which a model proposes one.
taxonomy:
  model: null # null uses riddles.generator
  domains: [Objects, Phenomena, Abstract Entities] # these are the paper's; yours could be [Cooking]
  categories: 4 # how many categories to ask for in each domain
  seeds: 4 # how many root classes to ask for in each category

# The concepts that the riddles are about.
answers:
  taxonomy: null # a table with h1, h2, h3, qid and optionally max_depth; null uses metar/answers/taxonomy.tsv
  quota: 1000 # the most answers in each category, divided evenly among its root classes (the paper's K)
  # An answer must have more than this many sitelinks, which are pages in Wikipedia's editions and
  # sister projects (the paper's τ). Raise it for better-known answers.
  min_sitelinks: 20
  max_words: 2 # the most words in an answer. Guesses at longer names are hard to match
  max_depth: 4 # the most subclass steps below a root class. Fewer miss "sword", and more drift off topic
  # Files of names or Wikidata ids to exclude. `shipped` is metar/answers/blocklist.tsv, and the paper
  # uses []. This default does not apply to your own `file`.
  blocklist: [shipped]
  # For each root class, rank only this many classes by QRank: those with the most sitelinks (the paper's C_s).
  candidates: null # null ranks them all
  file: null # your own table in place of Wikidata: answer, and optionally description, aliases, h1, h2, h3
  limit: null # use only this many answers, spread over the taxonomy, as a pilot. The full run reuses its replies

# The models that other settings can name. An entry that nothing names costs nothing.
# docs/endpoints.md lists the settings of an API, such as its rate limits, and docs/configuration.md
# those of local weights. If your entry has `base_url` or `weights`, it replaces the whole entry here.
# Prices are US dollars per million tokens, as of January 2027. Check them, because the budget relies
# on them. `flex: true` halves the price of an OpenAI model that offers it, for slower replies.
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
      extra_body: {provider: {require_parameters: true}} # otherwise a host may ignore max_tokens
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
    replicas: 1 # copies of the model that share the requests, on one node. Raise it to evaluate faster
    sampling: &thinking {temperature: 0.6, top_p: 0.95, top_k: 20, max_tokens: 32768} # as Qwen recommends
  qwen3-14b:
    weights: Qwen/Qwen3-14B
    sampling: *thinking
  qwq-32b:
    weights: Qwen/QwQ-32B
    gpus: 4
    sampling: *thinking

# The most that METAR may spend on API calls, over all studies that share `cache`. It makes no paid
# call until you set this. To choose it, run a pilot with `answers.limit: 50` and a few dollars, and
# then run `metar check` without the limit. The paper's study costs on the order of $1,000.
budget_usd: null
# If an upgrade or a lost cache would make you pay or train again, the run stops and shows the cost.
# To accept that cost, add `--config pay_again=true` to that one run.
pay_again: false

# How a guess is compared with the answer. `normalised` ignores case, accents, articles, punctuation and
# plurals, and accepts aliases. `exact` is the paper's string equality, which rejects "Violins" for "violin".
matching: normalised

# Paths of your own prompt templates. null uses the file of that name in metar/prompts/, or your
# study's copy of it if you ran `metar init`.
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
  literal_draft: null # the `literal` control uses these four in place of draft, solve, review and revise
  literal_solve: null
  literal_review: null
  literal_revise: null

# The generator drafts a riddle. In each round, the solvers guess its answer and the reviewer judges
# their guesses. The reviser rewrites a riddle that fails, for the next round.
riddles:
  generator: gpt-6.2-sol # use your strongest model for these three roles
  reviewer: gpt-6.2-sol
  reviser: gpt-6.2-sol
  # A riddle passes when some solvers find the answer and some do not, so mix families and strengths.
  # Stronger solvers lead to harder riddles. A solver may not be the generator, reviewer or reviser.
  solvers: [gpt-6.1-terra, deepseek-v4.1-flash, deepseek-r1, gpt-oss-120b, gpt-6-luna, llama-3.3-70b]
  per_answer: 1 # riddles for each answer. Each one after the first draws on a different field of `imagery`
  imagery: [ # each answer goes through these in its own order
    sailing, music, cooking, war, farming, theatre, weather, royalty, family life, law courts,
    gardening, trade, astronomy, sewing, medicine, sport, school, architecture, birds, rivers,
    mining, dance, travel, crime, painting, hunting, the circus, banking, fairy tales, insects,
    the desert, chess, railways, courtship, the forge, the deep sea, forests, libraries, festivals, sleep]
  max_rounds: 10 # the most versions of a riddle, counting its draft. Once it passes, it costs no more
  max_pass_rate: 0.9 # the largest share of solvers that may be right (the paper's θ). Lower gives harder riddles
  max_unusable_share: 0.75 # stop if a larger share of a model's replies is refused, cut off or untagged; 1 never stops
  only_cached: false # true calls no model and keeps only the finished riddles. Use it when the budget has run out
  # For a small reviewer on a CPU, which says "true" too readily. It then judges one guess at a time, and
  # accepts it only if the logit of "true" exceeds that of "false" by more than this. null reads its reply.
  review_margin: null
  judge: null # the model that labels clues as figurative or literal; null uses the reviewer
  min_figurative: null # 0.5 sends a riddle back to the reviser unless half its clues are figurative
  holdout: 0.05 # the share of answers whose riddles are kept out of training, for testing. The paper uses 0
  file: null # existing riddles to use: a table with riddle and answer, an export's folder, or hf://datasets/OWNER/NAME/FILE
  edits: null # a table of your changes to the riddles: `answer` or `id`, and any of `drop`, `riddle` and `aliases`
  probe_limit: null # how many riddles results/difficulty/MODEL.parquet tests, as a fixed random sample; null tests all
  license: null # the licence on the export's dataset card, as Hugging Face names it, such as cc-by-4.0

# DAPO, a variant of GRPO, with the values of the paper's Table 11. An entry of `runs` can override any.
# A rollout is one sampled response, and a group is all the rollouts for one riddle.
training:
  nodes: 1
  gpus_per_node: 8
  seed: 0 # the random seed
  learning_rate: 1.0e-6
  batch_size: 256 # riddles in each step, which is one update. The training split needs at least this many
  group_size: 16 # rollouts for each riddle. The `fast` recipe samples a quarter of them at a time
  temperature: 1.0
  max_prompt_tokens: 2048
  max_response_tokens: 32768 # this drives the cost. A response that is cut off earns no reward
  clip_low: 0.2
  clip_high: 0.28
  dynamic_sampling: true # replace each group that is all right or all wrong, since it gives no gradient
  recipe: paper # `async` and `fast` take fewer GPU hours, and depart from the paper; see docs/training.md
  max_batches_per_step: 20 # stop if dynamic sampling cannot fill one step from this many batches
  lora: null # {rank: 32} trains a LoRA adapter in place of all weights. Use ten times the learning rate with it
  save_every: 5 # steps between checkpoints, which is the most work that a crash can lose
  test_every: 10 # steps between tests on the held-out riddles, for the paper's Figure 7; null never tests
  sequence_parallel: null # GPUs that share one sequence in the update; null chooses by model size and GPU memory
  tensor_parallel: null # GPUs that share one copy of the model for rollouts; null chooses likewise
  loggers: [] # any of tensorboard and wandb. Both write to the checkpoint folder, and use no network
  verl: {} # verl's own keys, such as {actor_rollout_ref.actor.optim.weight_decay: 0.1}; see docs/training.md
  # Each entry trains one model from the base model `backbone`. It may also have its own `data`, a
  # `baseline`, a `sweep`, `keep_steps` and a `control`.
  runs:
    - {name: qwen3-8b-metar, backbone: qwen3-8b, steps: 120, nodes: 8}
    - {name: qwen3-14b-metar, backbone: qwen3-14b, steps: 130, nodes: 8}
    - {name: qwq-32b-metar, backbone: qwq-32b, steps: 125, nodes: 32}
    # These two repeat runs above without dynamic sampling. table3.csv needs them, and table2.csv does not.
    - {name: qwen3-8b-metar-no-ds, backbone: qwen3-8b, steps: 120, nodes: 8, dynamic_sampling: false}
    - {name: qwen3-14b-metar-no-ds, backbone: qwen3-14b, steps: 130, nodes: 8, dynamic_sampling: false}

# The benchmarks that `evaluation` can name. `source` is a local copy in the published format, or null
# to download it. Each question is asked `repeats` times, and `limit` takes a fixed random sample of the
# questions. A table of your own takes `source`, `columns` and `checker`, as in metar/configs/evaluate.yaml.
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
  models: [] # more models to score, at 59,000 calls each. Trained models and their base models are always scored
  benchmarks: [aime2024, gpqa, commonsenseqa, hellaswag, enigmata, korbench, riddlesense, riddles]

# The paper's Figures 8 to 10, which compare one trained model's responses across benchmarks, and with
# those of its base model.
analysis:
  run: null # the training run to analyse; null takes the first
  sample: 300 # questions from each benchmark
  embedder: sentence-transformers/all-mpnet-base-v2 # a Hugging Face id or a folder
