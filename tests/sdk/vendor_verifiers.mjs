// Reads a list of requests on standard input, and prints for each whether the named vendor's library accepts it.

import { json } from "node:stream/consumers";

const VERIFIERS = {
  async Stripe({ body, headers, secret }) {
    const { default: Stripe } = await import("stripe");
    const receivedAt = headers["webhook-timestamp"] * 1000; // The tests use a fake clock.
    try {
      return Boolean(
        Stripe.webhooks.constructEvent(body, headers["stripe-signature"], secret, 300, undefined, receivedAt),
      );
    } catch (error) {
      if (error.type !== "StripeSignatureVerificationError") throw error;
      return false;
    }
  },

  async GitHub({ body, headers, secret }) {
    const { verify } = await import("@octokit/webhooks-methods");
    return verify(secret, body, headers["x-hub-signature-256"]);
  },

  async Shopify({ body, headers, secret }) {
    await import("@shopify/shopify-api/adapters/web-api");
    const { LogSeverity, shopifyApi } = await import("@shopify/shopify-api");
    const app = { apiKey: "key", apiSecretKey: secret, hostName: "localhost", apiVersion: "2026-01" };
    const shopify = shopifyApi({ ...app, isEmbeddedApp: false, logger: { level: LogSeverity.Error } });
    const rawRequest = new Request("http://localhost/", { method: "POST", headers });
    return (await shopify.webhooks.validate({ rawBody: body, rawRequest })).valid;
  },
};

const requests = await json(process.stdin);
console.log(JSON.stringify(await Promise.all(requests.map(VERIFIERS[process.argv[2]]))));
