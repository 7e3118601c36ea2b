# ray up cluster/launcher-aws.yaml
# ray dashboard cluster/launcher-aws.yaml    forwards the job server to http://127.0.0.1:8265
cluster_name: ngm
max_workers: 8
provider:
  type: aws
  region: us-east-1
auth:
  ssh_user: ubuntu
docker:
  image: ngm:cpu # push it to a registry that the nodes can pull from, and name that here
  container_name: ngm
head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 }
    node_config: { InstanceType: m6i.xlarge }
  worker:
    min_workers: 2
    max_workers: 8
    resources: {}
    node_config:
      InstanceType: m6i.2xlarge
      IamInstanceProfile: { Name: ngm-bucket-access }
head_start_ray_commands:
  - ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
