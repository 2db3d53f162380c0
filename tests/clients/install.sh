#!/bin/sh
# Installs the pinned coding clients, and the Node that they need, into the given folder.
set -eu

CLIENTS="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5"
CLIENTS="$CLIENTS @github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4"
tools=$1

if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "The client tests need Linux on x86-64." >&2
    exit 1
fi
if ! command -v tmux >/dev/null; then
    echo "The client tests show the clients' own screens in tmux. Install it first." >&2
    exit 1
fi
if [ "$(cat "$tools/installed" 2>/dev/null)" = "$CLIENTS" ]; then
    exit 0
fi

mkdir -p "$tools/bin" "$tools/npm"
if [ ! -x "$tools/node/bin/node" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "The client tests get Node 24 and ripgrep with micromamba. Install it first." >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$tools/node" --channel conda-forge 'nodejs>=24,<25' ripgrep
fi

# shellcheck disable=SC2086  # one word for each package
PATH=$tools/node/bin:$PATH npm install --prefix "$tools/npm" --ignore-scripts --no-audit --no-fund $CLIENTS

# Install scripts were skipped, so link the programs that they would have chosen.
link() { ln -sf "../$2" "$tools/bin/$1"; }
link node node/bin/node
link rg node/bin/rg
link claude npm/node_modules/@anthropic-ai/claude-code-linux-x64/claude
link codex npm/node_modules/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex
link gemini npm/node_modules/@google/gemini-cli/bundle/gemini.js
link opencode npm/node_modules/opencode-linux-x64/bin/opencode
link copilot npm/node_modules/@github/copilot-linux-x64/copilot
link qwen npm/node_modules/@qwen-code/qwen-code/cli-entry.js
echo "$CLIENTS" >"$tools/installed"
