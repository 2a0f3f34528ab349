import type { Operator } from "../crawler.ts";

export const yandex: Operator = {
  name: "Yandex",
  page: "https://yandex.com/bots",
  crawlers: [
    {
      token: "YandexBot",
      purpose: "search",
      hosts: ["*.yandex.ru", "*.yandex.net", "*.yandex.com"],
      fallback: "yandex",
    },
  ],
};
