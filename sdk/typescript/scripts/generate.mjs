// Writes src/generated from the OpenAPI document. With --check, it only fails if a file there is out of date.

import { readFileSync, writeFileSync } from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";

const HEADER = "// Generated from docs/openapi.json by `make openapi`. Do not edit.\n\n";
const document = JSON.parse(readFileSync(new URL("../../../docs/openapi.json", import.meta.url), "utf8"));

async function generateTypes() {
  const textOrDate = ts.factory.createTypeReferenceNode("string | Date");
  const isRequestSchema = (path) => /Body\b|^#\/paths/.test(path);
  const transform = (schema, { path }) =>
    schema.format === "date-time" && isRequestSchema(path) ? textOrDate : undefined;
  const options = { defaultNonNullable: false, emptyObjectsUnknown: true, transform };
  return astToString(await openapiTS(structuredClone(document), options));
}

const toCamelCase = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());

function getResponseSchemaName(operation) {
  const [, success] = Object.entries(operation.responses).find(([status]) => status.startsWith("2"));
  return success.content?.["application/json"].schema.$ref?.split("/").pop();
}

/** A method takes the path's ids in order, then the body or the query, then the options. */
function generateMethod(verb, path, operation) {
  const { operationId: name, requestBody: body, parameters = [] } = operation;
  const query = parameters.filter((parameter) => parameter.in === "query");
  const ids = [...path.matchAll(/\{(\w+)\}/g)].map(([, id]) => toCamelCase(id));
  const methodParameters = ids.map((id) => `${id}: string`);
  const request = [`method: "${verb.toUpperCase()}"`, `path: "${path}"`, `ids: [${ids.join(", ")}]`];
  const queryIsRequired = query.some((parameter) => parameter.required);
  if (body) {
    methodParameters.push(`body${body.required || queryIsRequired ? "" : "?"}: Body<"${name}">`);
    request.push("body");
  }
  if (query.length) {
    methodParameters.push(`query${queryIsRequired ? "" : "?"}: Query<"${name}">`);
    request.push("query");
  }
  if (getResponseSchemaName(operation) === "Deleted") {
    request.push(`deletes: "${name.replace(/^[a-z]+_(\w+_(?=key$))?/, "")}"`);
  }
  methodParameters.push("options?: RequestOptions");
  const isPaged = query.some((parameter) => parameter.name === "cursor");
  const description = [`${operation.summary}.`, operation.description]
    .filter(Boolean)
    .join("\n\n")
    .replaceAll("*/", "*\\/");
  return [
    "/**",
    ...description.split("\n").map((line) => ` * ${line}`.trimEnd()),
    " */",
    `${toCamelCase(name)}(${methodParameters.join(", ")}): ${isPaged ? "Pages" : "Promise"}<Answer<"${name}">> {`,
    `  return this.${isPaged ? "pages" : "send"}({ ${request.join(", ")} }, options);`,
    "}",
  ]
    .map((line) => `  ${line}`)
    .join("\n");
}

function generateOperations() {
  const methods = Object.entries(document.paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([verb, operation]) => generateMethod(verb, path, operation)),
  );
  return `import type { Page, Pages } from "../pages.js";
import type { Answer, ApiRequest, Body, Query, RequestOptions } from "../requests.js";

/** One method for each operation of the API. */
export abstract class Operations {
  protected abstract send<T>(request: ApiRequest, options?: RequestOptions): Promise<T>;
  protected abstract pages<P extends Page>(request: ApiRequest, options?: RequestOptions): Pages<P>;

${methods.join("\n\n")}
}
`;
}

for (const [name, text] of Object.entries({
  "schema.ts": await generateTypes(),
  "operations.ts": generateOperations(),
})) {
  const file = new URL(`../src/generated/${name}`, import.meta.url);
  if (!process.argv.includes("--check")) {
    writeFileSync(file, HEADER + text);
  } else if (readFileSync(file, "utf8").replaceAll("\r\n", "\n") !== HEADER + text) {
    console.error(`src/generated/${name} does not match docs/openapi.json. Run \`make openapi\`.`);
    process.exitCode = 1;
  }
}
