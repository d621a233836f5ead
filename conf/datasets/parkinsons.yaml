# Parkinson's disease, from voice recordings.
parkinsons:
  url: ${download.uci}/parkinsons/parkinsons.data
  file: parkinsons.data
  optional: true
  target: status
  ignore: [name]
  digest: "ffbde88700151318"
  source: UCI 174
  credit: Little
  cite: [uci]
