import type { IncomingMessage, ServerResponse } from "node:http";

function page(title: string, body: string): [string, string] {
  const html = `<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>${title}</title><link rel="stylesheet" href="/style.css"></head>
<body><h1>${title}</h1>${body}<p><a href="/">Home</a> · <a href="/_crawlgate/">crawlgate's dashboard</a></p></body>
</html>
`;
  return ["text/html; charset=utf-8", html];
}

function pdf(text: string): [string, string] {
  const content = `BT /F1 24 Tf 72 720 Td (${text}) Tj ET`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
    `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
  ];
  let file = "%PDF-1.4\n";
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  objects.forEach((object, index) => {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  });
  return [
    "application/pdf",
    `${file}${table}trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`,
  ];
}

const FILES: Record<string, [type: string, body: string]> = {
  "/essays/tides": page("On tides", "<p>In search, but kept out of Apple's AI answers.</p>"),
  "/members/almanac": page("The almanac", "<p>Its source has the paywall markup that crawlgate added.</p>"),
  "/premium": page("A premium article", "<p>The server marks this one with an X-Paywall header.</p>"),
  "/search": page("Search", "<p>Disallowed in robots.txt.</p>"),
  "/reports/q3.pdf": pdf("Third quarter"),
  "/reports/public/annual.pdf": pdf("Annual report"),
  "/brochures/moorings.pdf": pdf("Moorings"),
  "/images/harbour.svg": [
    "image/svg+xml",
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 2"><path d="M0 0h4v2H0z" fill="#bde"/><path d="M0 1.3h4V2H0z" fill="#369"/></svg>',
  ],
  "/podcast.xml": [
    "application/rss+xml",
    '<?xml version="1.0"?><rss version="2.0"><channel><title>Harbour Notes</title><link>/</link><description>A sample podcast.</description></channel></rss>',
  ],
  "/robots.txt": ["text/plain", "User-agent: *\nDisallow: /drafts/\n"],
  "/style.css": ["text/css", "body { max-width: 36rem; margin: 4rem auto; font: 1.1rem/1.6 Georgia, serif }"],
};
const links = Object.keys(FILES).map((path) => `<li><a href="${path}">${path}</a></li>`);
FILES["/"] = page("Harbour Notes", `<p>A sample site behind crawlgate.</p><ul>${links.join("")}</ul>`);

export function sampleSite({ url = "/", headers }: IncomingMessage, response: ServerResponse): void {
  const path = url.split("?")[0] ?? "/";
  if (path === "/whoami") {
    const { "crawlgate-verdict": verdict = "visitor", "crawlgate-crawler": crawler = "none" } = headers;
    response
      .writeHead(200, { "content-type": "text/plain" })
      .end(`verdict: ${verdict}\ncrawler: ${crawler}\n`);
    return;
  }
  const [type, body] = FILES[path] ?? page("Not found", "");
  const etag = `"${body.length}"`;
  if (FILES[path] && headers["if-none-match"] === etag) return void response.writeHead(304, { etag }).end();
  response.writeHead(FILES[path] ? 200 : 404, {
    "content-type": type,
    etag,
    ...(path === "/premium" && { "x-paywall": "1" }),
  });
  response.end(body);
}
