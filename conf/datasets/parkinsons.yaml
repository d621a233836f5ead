# Parkinson's disease, from voice recordings.
parkinsons:
  url: ${download.uci}/parkinsons/parkinsons.data
  file: parkinsons.data
  optional: true
  target: status
  ignore: [name]
  digest: "dd10d9a10c3dd728"
  source: UCI 174
  credit: Little
  cite: [uci]
