# Hill-valley. Of UCI's four files, this one is closest to the paper's description.
hill_valley:
  url: ${download.uci}/hill-valley/Hill_Valley_without_noise_Testing.data
  file: Hill_Valley_without_noise_Testing.data
  optional: true
  digest: "6852de341d2f5f5d"
  source: UCI 166
  credit: Graham and Oppacher
  cite: [uci]
