/** Tells texts apart without keeping them (32-bit FNV-1a). It is no secret, and unlike the platform's hashes it needs no `await`. */
export function fingerprint(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash >>> 0;
}
