/** Starts Swagger UI at /docs. */
declare function SwaggerUIBundle(options: object): void;

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#api",
  validatorUrl: null, // the default is a third party's
  requestInterceptor(request: { headers: Record<string, string> }) {
    request.headers["X-Requested-With"] = "docs"; // so that the app's session works here too
    return request;
  },
});
