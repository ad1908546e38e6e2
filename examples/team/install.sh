#!/usr/bin/env bash
# `install.sh FOLDER` builds both libraries as packages, and installs them and the two agents in FOLDER.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "$1/typescript"
cd "$1"

python3 -m venv venv
venv/bin/pip install --quiet "$checkout/tools/python"

cp -r "$checkout"/tools/typescript/{package.json,tsconfig.json,src} typescript
package=$(cd typescript && npm install --silent && npm pack --silent)
echo '{"private": true, "type": "module"}' > package.json
npm install --silent "./typescript/$package" typescript@5 @types/node@20

cp "$checkout"/examples/team/agent.{py,ts} .
npx tsc --strict --module nodenext --target es2023 agent.ts
