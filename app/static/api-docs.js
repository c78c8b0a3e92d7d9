// Starts Swagger UI. It is a file of its own because the Content-Security-Policy forbids inline scripts.
const domNode = document.getElementById("api-docs");
SwaggerUIBundle({ domNode, url: domNode.dataset.schema, deepLinking: true, validatorUrl: null });
