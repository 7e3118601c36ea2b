# kubectl create secret generic ngm --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
# kubectl apply -f cluster/rayjob.yaml
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: ngm-index
spec:
  entrypoint: ngm index s3://my-bucket/documents --index s3://my-bucket/docs.ngm --prune
  shutdownAfterJobFinishes: true
  backoffLimit: 2 # a rerun embeds only what is unfinished
  rayClusterSpec:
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
