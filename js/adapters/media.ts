// The frameworks describe images and files alike, under different names.

interface Media {
  mediaType: string;
  /** Base64, or the bytes. */
  data?: unknown;
  url?: string | URL | undefined;
  fileId?: unknown;
}

const DATA_URL = /^data:([^;,]+)[^,]*;base64,/;

/** An image or document block, if Claude can take this as one. */
export function mediaBlock({ mediaType, data, url, fileId }: Media): object | undefined {
  const inline = DATA_URL.exec(String(url));
  if (inline) return mediaBlock({ mediaType: inline[1] as string, data: String(url).slice(inline[0].length) });
  const isImage = mediaType.startsWith("image");
  if (!isImage && mediaType !== "application/pdf") return undefined;
  const type = isImage ? "image" : "document";
  if (url) return { type, source: { type: "url", url: String(url) } };
  if (typeof fileId === "string") return { type, source: { type: "file", file_id: fileId } };
  return data ? { type, source: { type: "base64", media_type: mediaType, data: base64Of(data) } } : undefined;
}

function base64Of(data: unknown): string {
  if (typeof data === "string") return data;
  return btoa(Array.from(new Uint8Array(data as ArrayBuffer), (byte) => String.fromCharCode(byte)).join(""));
}
