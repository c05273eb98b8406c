# Every row of Tables 1 to 3 and 5 to 10, at the paper's sizes and on whole splits.
config: [paper]
meteor: true
systems:
  pg: {config: [ablations/gamma-0]}
  cbdec: {config: [ablations/gamma-2-3]}
  pg-coverage: {config: [ablations/gamma-0], phases: [xe, coverage]}
  cbdec-coverage: {config: [ablations/gamma-2-3], phases: [xe, coverage]}
  pg-rl: {config: [ablations/gamma-0], phases: [xe, rl]}
  cbdec-rl: {config: [ablations/gamma-2-3], phases: [xe, rl]}
  pg-coverage-rl: {config: [ablations/gamma-0], phases: [xe, coverage, rl]}
  cbdec-coverage-rl: {config: [ablations/gamma-2-3], phases: [xe, coverage, rl]}
  fixed-pg: {config: [ablations/fixed-encoder], encoder_from: pg}
  fixed-cbdec: {config: [ablations/fixed-encoder], encoder_from: cbdec}
  cut-encoder: {config: [ablations/gamma-2-3, ablations/cut-encoder-gradient]}
  cut-embedding: {config: [ablations/gamma-2-3, ablations/cut-embedding-gradient]}
  gamma-1-2: {config: [ablations/gamma-1-2]}
  gamma-5-6: {config: [ablations/gamma-5-6]}
  gamma-10-11: {config: [ablations/gamma-10-11]}
  second-pointer: {config: [ablations/second-pointer]}
  two-layers: {config: [ablations/two-layers]}
  pg-big: {config: [ablations/pg-big]}
