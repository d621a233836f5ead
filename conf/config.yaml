# The study comes last, so that it can set any of these. The command line outranks both.
defaults:
  - _self_
  - protocol: holdout
  - parallel: local
  - datasets: []
  - methods: []
  - study: plc_paper

name: study
seed: 0
n_jobs: -1  # every core
timeout: null  # seconds per cell
output: results/${name}
store: results/store.sqlite
predictions: true  # whether to write predictions.parquet

data: null  # a file or a folder of tables, read with the next seven keys
target: null  # the last column unless named
ignore: []
keep: []
categorical: []
decimal: null
sheet: null
encoding: null  # of a text file; detected unless named
test_data: null  # a second labelled file, to be tested on
predict: null  # a file of new rows, for the best method or the reference to predict
positive: null  # the class that F1 and its kin are about; of two, the rarer unless named
max_rows: null  # cut larger datasets to a stratified sample
scores: null  # a file of scores to report on, instead of running anything; or a list of files
headings: {}  # what that file's own headings mean, as in +headings.method=learner

datasets: {}
methods: {}
variants: {}  # name: {of: a method, and the settings that differ}
diagnostics: []  # of n_iter, converged, objective: added to the scores
draw: []  # two-column datasets whose decision regions are drawn

tuning:
  trials: 30  # for every method that has a `search`
  folds: 5
  metric: null  # the report's, unless named
  restarts: true  # whether gpc_opt searches again when it finds no signal

data_dir: ${oc.env:PLC_DATA_DIR,null}  # files that replace downloads
download:
  openml: https://www.openml.org/api/v1/xml
  uci: https://archive.ics.uci.edu/ml/machine-learning-databases
  cache: ${oc.env:PLC_CACHE_DIR,null}
  timeout: 9

report:
  kind: comparison
  title: null
  metric: accuracy
  reference: null
  alpha: 0.05
  test: corrected
  rope: 0.01
  direction: null  # higher or lower: which is better, for a metric of a file's own
  markdown: null  # a further copy of the Markdown report, with its images beside it
