"""The API's documentation: Swagger UI from our own files, and what the OpenAPI schema cannot learn from the routes."""

from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.responses import HTMLResponse

from app.web.links import path_for
from app.web.problems import PROBLEM_JSON, Problem

router = APIRouter(include_in_schema=False)

OWNER_KEY = {
    "type": "http",
    "scheme": "bearer",
    "description": "The `owner_key` from the reply to your first request that created something.",
}


@router.get("/docs")
async def api_docs(request: Request) -> HTMLResponse:
    static = path_for(request, "static", path="")
    return HTMLResponse(f"""<!doctype html>
<html lang="en">
<title>Treestep API</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{static}vendor/swagger-ui/swagger-ui.css">
<main id="api-docs" data-schema="{path_for(request, "openapi")}"></main>
<script src="{static}vendor/swagger-ui/swagger-ui-bundle.js"></script>
<script src="{static}api-docs.js"></script>
</html>""")


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """Say that a key is optional everywhere, and that every error is a Problem rather than FastAPI's own shape."""
        schema = super().openapi()
        components = schema.setdefault("components", {})
        components["securitySchemes"] = {"ownerKey": OWNER_KEY}
        schema["security"] = [{}, {"ownerKey": []}]

        models = components.setdefault("schemas", {})
        models.pop("HTTPValidationError", None)
        models.pop("ValidationError", None)
        models["Problem"] = Problem.model_json_schema()
        content = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/Problem"}}}
        for path in schema["paths"].values():
            for operation in path.values():
                responses = operation["responses"]
                responses.pop("422", None)
                responses["4XX"] = {"description": "Refused. Nothing was changed."}
                responses["5XX"] = {"description": "The server cannot do it now."}
                for status, response in responses.items():
                    if status.startswith(("4", "5")):
                        response["content"] = content
        return schema
