---
topology:
- FullyConnected
npus_count:
- 3
bandwidth: [4]
latency: ["1"]
