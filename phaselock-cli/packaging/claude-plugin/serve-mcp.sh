#!/bin/sh
# Serves MCP with the copy of the command that hooks prefer, or else with the one on PATH.
PATH=${PHASELOCK_HOME:-$HOME/.local/share/phaselock}/bin:$PATH
exec phaselock mcp
