usage:
  software-stack-deployment:
    conda: false  # only Elliot has an environment of its own; see docs/elliot.md
  report: true
