EXTENSION := editor-config/vscode
VSIX := dist/anchorwatch.vsix
EXTENSION_SCHEMAS := drift/anchors.schema.json mapping/map.schema.json memory/caveats/caveat.schema.json
EXTENSION_SOURCES := $(wildcard $(addprefix $(EXTENSION)/,src/*.ts media/* *.json README.md .vscodeignore))

.PHONY: vsix screenshot

vsix: $(VSIX)

$(VSIX): $(EXTENSION)/node_modules/.installed $(EXTENSION_SOURCES) $(EXTENSION_SCHEMAS)
	mkdir -p dist $(EXTENSION)/dist
	cp $(EXTENSION_SCHEMAS) LICENSE $(EXTENSION)/dist/
	cd $(EXTENSION) && npm run --silent package -- --out ../../$@

$(EXTENSION)/node_modules/.installed: $(EXTENSION)/package.json
	cd $(EXTENSION) && npm install --no-audit --no-fund --loglevel=error
	touch $@

# The test always takes the picture; only this target puts it in the tree.
screenshot: env
	mkdir -p build docs/images
	$(BIN)/pytest -q tests/editors/test_vscode.py -k main_loop --basetemp=build/screenshot
	cp build/screenshot/screenshots0/overview.png docs/images/vscode.png
