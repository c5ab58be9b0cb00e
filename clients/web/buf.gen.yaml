# The types that `npm run check` holds the page to. The page loads none of this.
version: v2
clean: true
inputs:
  - directory: ../../protos
plugins:
  - local: protoc-gen-es
    out: generated
    opt: [target=dts, json_types=true, import_extension=js]
