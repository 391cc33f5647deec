#!/usr/bin/env bash
# Runs a command on the device that TANDEM_DEVICE names, or else on two host devices.
set -euo pipefail
for device in ${TANDEM_DEVICE:-host:discrete host:apu}; do
  TANDEM_DEVICE=$device "$@"
done
