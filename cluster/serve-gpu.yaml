# serve deploy cluster/serve-gpu.yaml
# The nodes need the vllm extra, and NGM_API_KEY in their environment.
proxy_location: HeadOnly
http_options:
  host: 127.0.0.1 # 0.0.0.0 for a team
  port: 8000
logging_config:
  enable_access_log: false
applications:
  - name: ngm
    import_path: serve_app.application:build
    args:
      indexes: [s3://my-bucket/docs.ngm]
      settings:
        llm:
          runtime: vllm
          model: Qwen/Qwen3-4B
          tensor_parallel: 1
          vllm: { max_model_len: 8192 }
        serving:
          matcher: { min_replicas: 2, max_replicas: 16, cpus: 1 }
          selector: { max_replicas: 4 }
          generator: { max_replicas: 4, cpus: 2, gpus: 1 }
