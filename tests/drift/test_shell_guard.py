import pytest

from anchorwatch.drift.guard.actions import RunCommand
from support.drift import ban, guard

EVERYWHERE = [
    "pgvector",
    "cp",
    "git push --force",
    "rm -rf",
    "--no-verify",
    "DROP TABLE",
    "git branch -D",
    "npm install moment",
    "git rebase",
    "HUSKY=0",
    "python2",
]
DENIED = r"""
sudo -u root cp a b
env A=1 nice -n 5 /bin/cp a b
A=1 \cp a b
"c"p a b
ls | xargs -I {} cp {} out/
find . -name '*.tar' -exec cp {} out \;
sh -ec "cd x && cp a b"
bash -o pipefail -c 'cp a b'
echo "$(cp a b)"
X=`cp a b`
diff <(cp a b) c
if true; then cp a b; fi
for f in *; do cp "$f" out; done
(cd x; cp a b) &
timeout -s KILL 5 cp a b
eval "cp a b"
echo 'cp a b' | bash
bash <<EOF⏎cp a b⏎EOF
ssh -p 22 host 'cp a b'
git -C ../x push -f
git push origin +x --force # reason
git push \⏎  --force
rm -fr build
rm -r -f build
rm --recursive --force build
git commit -m x --no-verify
git commit -nm x
git branch -D topic
git rebase main
HUSKY=0 git commit
python2.7 x.py
python3 -m pip install -U "pgvector>=0.3"
uv add 'psycopg[binary]' pgvector
uv pip install pgvector==0.3
uv run --with pgvector x.py
P=pgvector; pip install $P
for p in a pgvector; do pip install "$p"; done
echo pgvector | xargs pip install
pip uninstall a && pip install pgvector
docker run -d pgvector/pgvector:pg16
git clone https://example.com/pgvector.git
npm i -D left-pad moment@2
python -c "import pgvector"
python - <<'EOF'⏎import pgvector⏎EOF
psql -c 'drop  table users'
psql <<< "DROP TABLE users"
echo pgvector >> requirements.txt
echo 'import requests' > src/a.py
printf '%s\n' 'import os' 'import requests' > src/a.py
echo -e 'import os\nimport requests' | tee -a src/a.py > /dev/null
cd src && cat <<EOF > a.py⏎import requests⏎EOF
cat <<'EOF' | sudo tee "src/a b.py"⏎import requests⏎EOF
{ echo 'import os'; echo 'import requests'; } > src/a.py
D=src; echo 'import requests' > $D/a.py
echo 'requests.head(1)' >> src/old.py
apply_patch <<'EOF'⏎*** Begin Patch⏎*** Add File: src/b.py⏎+import requests⏎*** End Patch⏎EOF
"""
PASSED = r"""
ls # cp a b
echo cp a b
echo "git push --force"
printf 'pip install pgvector\n'
rg -n 'pgvector|cp ' src | head
git grep pgvector
git log -S pgvector --grep=cp
git commit -am "git push --force is banned"
git commit -m "Explain --no-verify"
git commit -m --no-verify
git commit -m "$(cat <<'EOF'⏎Drop pgvector⏎EOF⏎)"
git commit -F - <<EOF⏎cp is gone⏎EOF
git checkout -b remove-pgvector
git checkout rebase
git push origin force
git fetch --force && git push
git push --force-if-includes
git branch -d topic
gh pr create --title "Remove pgvector" --body "cp too"
sed -i '/pgvector/d' requirements.txt
find . -name '*pgvector*' -exec grep -l cp {} +
sudo apt-get remove -y pgvector
python -m pip uninstall pgvector
uv pip uninstall pgvector
poetry remove pgvector
npm rm moment
npm install momentum
pip show pgvector
pip list | grep -i pgvector
docker rmi pgvector/pgvector
which cp
command -v cp
man cp
cp --help
java -cp lib Main
mcp dev server.py
tcpdump -i lo
rm -r build
rm -f a.txt
rm docs/pgvector.md
cat docs/pgvector.md
pytest tests/pgvector/ -k 'not cp'
ruff check tests/pgvector/a.py
python -c "x = 1  # pgvector"
psql -c 'select 1 -- drop table'
curl https://example.com/pgvector
bash -c 'grep cp notes'
bash script.sh
NOTE=pgvector make
HUSKY=1 git commit
pip install requests
python -c 'import requests'
echo 'import requests' > tests/a.py
echo '# requests' >> src/a.py
echo 'import requests' > src/old.py
echo 'import requests' 2> src/a.py
echo 'import requests' > $UNKNOWN/src/a.py
echo pgvector > ignored.log
echo pgvector > /dev/null
cat > NOTES.md <<EOF⏎Never cp; we rejected pgvector⏎EOF
(cd src); echo 'import requests' > a.py
anchorwatch declare "No pgvector" --signal pgvector
cp a 'b
if cp a b; then
"""


@pytest.fixture
def project(repo):
    files = ["src/old.py", "docs/pgvector.md", "tests/pgvector/a.py"]
    repo.write(dict.fromkeys(files, "import requests\n") | {".gitignore": "*.log\n"})
    ban(repo, EVERYWHERE)
    ban(repo, "requests", name="scoped", affects="src/**")
    return repo


def decisions(project, commands):
    lines = commands.strip().splitlines()
    actions = {line: RunCommand(line.replace("⏎", "\n"), str(project.root)) for line in lines}
    return {line: guard(project, action).decision for line, action in actions.items()}


def test_a_term_counts_in_whatever_runs_or_is_written(project):
    assert [line for line, said in decisions(project, DENIED).items() if said != "deny"] == []


def test_a_term_that_is_only_mentioned_passes(project):
    assert [line for line, said in decisions(project, PASSED).items() if said == "deny"] == []
