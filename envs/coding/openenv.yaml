spec_version: 1
name: coding
version: "0.1.0"
type: space
runtime: node
port: 8000

validation:
  reward:
    range: [0.0, 1.0]
    floor_margin: 0.5
  resources:
    cpu: 1.0
    memory_mb: 1024
    disk_mb: 128
    episode_timeout_s: 60
  task_distribution:
    generator_seed: 0
  capabilities:
    verifier:
      kind: reward_channel
    oracle:
      form: script
      location: validation/oracle.py
    canaries: validation/canaries
  types:
    tags: [code]
  execution:
    probe_path: validation/runtime.json
