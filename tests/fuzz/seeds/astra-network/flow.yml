topology: [ Ring, Switch ]
npus_count: [ 4, 2 ]
bandwidth: [ 50.0, 25 ]  # GB/s
latency: [ 500, 1e3 ]
