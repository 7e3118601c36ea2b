"""A head and two workers on loopback. It prints its addresses; a line on its input kills a worker, and EOF stops it."""

import sys

from ray.cluster_utils import Cluster

head = {"num_cpus": 0, "include_dashboard": True, "dashboard_host": "127.0.0.1", "dashboard_port": int(sys.argv[1])}
head |= {"dashboard_agent_listen_port": 0}
quick = {"health_check_period_ms": 1000, "health_check_failure_threshold": 4, "health_check_initial_delay_ms": 1000}
cluster = Cluster(initialize_head=True, head_node_args=head | {"_system_config": quick})
try:
    workers = [cluster.add_node(num_cpus=1, dashboard_agent_listen_port=0) for _ in range(2)]
    print(cluster.address, flush=True)
    for _ in sys.stdin:
        cluster.remove_node(workers.pop(), allow_graceful=False)
        workers.append(cluster.add_node(num_cpus=1, dashboard_agent_listen_port=0))
        print("replaced", flush=True)
finally:
    cluster.shutdown()
