# serve deploy cluster/serve-cpu.yaml
# Set NGM_API_KEY in the nodes' environment. Without a key, only callers on the same machine get answers.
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
        serving:
          matcher: { min_replicas: 1, max_replicas: 8, cpus: 0.5 }
          selector: { max_replicas: 2 }
          generator: { max_replicas: 2, cpus: 1 }
