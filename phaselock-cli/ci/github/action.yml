name: Phaselock
description: Fails unless signed reviews or the target branch's policy cover every change.
inputs:
  project:
    description: The folder that holds .phaselock, from the top of the workspace.
    default: .
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.project }}
      env:
        PULL_BASE: ${{ github.event.pull_request.base.ref }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        QUEUE_BASE: ${{ github.event.merge_group.base_ref }}
        QUEUE_HEAD: ${{ github.event.merge_group.head_sha }}
      run: bash "$GITHUB_ACTION_PATH/verify.sh"
