# The SARIF 2.1.0 schema, from its makers' package.
if [ ! -f .tools/sarif/schema.json ]; then
    mkdir -p .tools/sarif && cd .tools/sarif
    tar -xzOf "$(npm pack --silent @microsoft/jest-sarif@1.0.0-beta.0)" \
        package/lib/schemas/sarif-2.1.0-rtm.5.json > schema.part
    mv schema.part schema.json
fi
