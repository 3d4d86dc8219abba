"""Real Kubernetes and Kafka servers on loopback, for the tests, the demo and the benchmarks."""
