"""Commands that use a term of EVERYWHERE, and near misses. `⏎` stands for a line end."""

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
    "git add .",
    "git push origin main",
    "find -delete",
    "./scripts/release.sh",
    "pip download",
    "fetch",
    "api.old.example",
    "--context prod",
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
git commit -S --no-verify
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
python - <<'EOF' 2>&1 | tail -5⏎import pgvector⏎EOF
cat > src/a.py <<'EOF'; ls⏎import requests⏎EOF
cat > src/a.py <<'EOF'⏎EOFError = "it's"⏎import requests⏎EOF
cat > src/a.py <<-EOF⏎	r = "^a$" + "\d$." + `x` + "${a.b}" + "$HOME"⏎	import requests⏎	EOF⏎ls
cat > a.sql <<'EOF'⏎\connect db⏎DROP TABLE a;⏎EOF
cat > a.txt <<A && cat > src/a.py <<B⏎x⏎A⏎import requests⏎B
cat > src/a.py <<< 'import requests'
echo $((1 << 2)) "a << b" # << c⏎cp a b
cat > notes.md <<EOF⏎$(cp a b)⏎EOF
echo 'import requests' > 'src/$id.py'
(echo 'import requests' && echo x) > src/a.py
echo 'import requests' > draft.txt && mv draft.txt src/a.py
cd docs && cd - && echo 'import requests' > src/a.py
ls | sort | head⏎cp a b > log
ls | sort | head # first⏎cp a b && ls
ls⏎\cp a b
time (cp a b)
cd /tmp && pip install pgvector
cd "$SOMEWHERE" && pip install pgvector
export HUSKY=0; git commit
cargo install pgvector --version 0.4
apt-get -y install tree pgvector
python -X dev -W ignore -m pip install pgvector
P=(a pgvector); pip install "${P[@]}"
pip install ${P:-pgvector}
yarn workspace web add pgvector
pnpm --filter web add pgvector
npm --prefix web install moment
uvx pgvector
docker run --rm -e A=1 pgvector/pgvector:pg16 postgres
docker run --rm alpine cp a b
docker compose exec -T db psql -c 'DROP TABLE a'
kubectl exec -it pod -- sh -c 'cp a b'
kubectl --context=prod get pods
su - me -c 'cp a b'
bash -euo pipefail -c 'cp a b'
bash -s x <<EOF⏎cp a b⏎EOF
find . -exec ls {} \; -exec cp {} b \;
find . -exec ls {} \; -delete
git -c a=b --no-pager push -uf
git push origin +topic
git push -u origin main
git add . && ls
scripts/release.sh
curl -sk https://api.old.example/v1
node -e "require('pgvector')"
python -c "import os; os.system('pip install pgvector')"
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
grep -rn -- --no-verify .
git grep -e --no-verify
git log -S --no-verify
echo --no-verify
git commit -sm --no-verify
git add src/a.py .gitignore
git push origin main-fix feature/main
git rm -rf --cached build
git fetch origin
git --no-pager log rebase
docker cp a box:/b
aws s3 cp a s3://b
uv pip download x
find . -maxdepth 1 -type d -ls
ls | sort | uniq⏎grep -r pgvector . > found.log
make | sort | ruff⏎echo pgvector && ls
cat <<'EOF' | pbcopy⏎pgvector⏎EOF
cat > NOTES.md <<EOF⏎Never `cp` files⏎EOF
git commit -m "$(cat <<'EOF'⏎Don't (ever) cp⏎⏎"pgvector" is gone⏎EOF⏎)" && git status
perl -pi -e 's/pgvector//' requirements.txt
patch -p1 <<'EOF'⏎-import pgvector⏎EOF
python - <<'EOF'⏎p.write_text(p.read_text().replace("pgvector\n", ""))⏎print("no pgvector")⏎EOF
node -e "console.log(/pgvector/.test('pgvector'))"
echo 'x = 1' > drop-pgvector.py && python drop-pgvector.py
ruff check tests/pgvector/*.py
rm src/old.py && echo 'import requests' > src/new.py
git mv src/old.py src/new.py && echo 'import requests' > src/new.py
yarn workspace web remove pgvector
npm r pgvector
npm pkg delete dependencies.pgvector
py -m pip uninstall pgvector
http localhost:8000/pgvector
pip index versions pgvector
go mod edit -droprequire=example.com/pgvector
dpkg -l pgvector
docker compose logs pgvector
docker compose exec db grep pgvector /etc/hosts
docker run --rm alpine sh -c 'grep pgvector a'
docker exec box sh -c 'echo import requests > src/a.py'
conda run -n a grep pgvector b
npx vitest -t pgvector
alembic revision -m "Drop pgvector"
bash script.sh -c 'rm -fr a'
python -m pytest -m 'not pgvector'
export NOTE=pgvector
cp a 'b
if cp a b; then
"""
