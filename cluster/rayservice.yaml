# The secret `ngm` holds NGM_API_KEY and the AWS_* variables.
# kubectl apply -f cluster/rayservice.yaml
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: ngm
spec:
  serveConfigV2: |
    http_options: { host: 0.0.0.0, port: 8000 }
    logging_config: { enable_access_log: false }
    applications:
      - name: ngm
        import_path: serve_app.application:build
        args:
          indexes: [s3://my-bucket/docs.ngm]
          settings:
            serving:
              matcher: { min_replicas: 2, max_replicas: 32, cpus: 1 }
              selector: { max_replicas: 4 }
              generator: { max_replicas: 4, cpus: 4 }
  rayClusterConfig:
    rayVersion: "2.61.0"
    enableInTreeAutoscaling: true
    authOptions: { mode: token }
    headGroupSpec:
      rayStartParams: { num-cpus: "0" }
      template:
        spec:
          containers:
            - name: ray
              image: ngm:cpu
              envFrom: [{ secretRef: { name: ngm } }]
              resources:
                requests: { cpu: "2", memory: 8Gi }
                limits: { cpu: "2", memory: 8Gi }
    workerGroupSpecs:
      - groupName: cpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 8
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: ray
                image: ngm:cpu
                envFrom: [{ secretRef: { name: ngm } }]
                resources:
                  requests: { cpu: "8", memory: 32Gi }
                  limits: { cpu: "8", memory: 32Gi }
