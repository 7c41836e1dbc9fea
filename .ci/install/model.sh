# The embedding model, fetched as a user fetches it.
ANCHORWATCH_HOME="$PWD/.tools/model" ANCHORWATCH_MODEL='' .venv/bin/anchorwatch model download
