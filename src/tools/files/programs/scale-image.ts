// A program that makes a smaller copy of an image.
import { PhotonImage, resize, SamplingFilter } from "@cf-wasm/photon/node";
import { MAX_IMAGE_BYTES } from "../../../core/model/message.ts";
import { serve } from "./serve.ts";

export interface ScaleOptions {
  maxSide: number;
  isPhoto: boolean;
  /** As EXIF numbers it. The copy has no EXIF, so its pixels are turned instead. */
  orientation?: number;
}

export interface Scaled {
  type: string;
  base64: string;
  width: number;
  height: number;
}

const JPEG_QUALITIES = [85, 60, 30];

function scale(bytes: Buffer, { maxSide, isPhoto, orientation = 1 }: ScaleOptions): Scaled {
  const original = decode(bytes);
  const factor = Math.min(1, maxSide / Math.max(original.get_width(), original.get_height()));
  const scaled = (side: number) => Math.max(1, Math.round(side * factor));
  const small = resize(original, scaled(original.get_width()), scaled(original.get_height()), SamplingFilter.Triangle);
  const image = upright(small, orientation);
  const copy = (type: string, encoded: Uint8Array): Scaled => {
    return {
      type,
      base64: Buffer.from(encoded).toString("base64"),
      width: image.get_width(),
      height: image.get_height(),
    };
  };
  const png = isPhoto ? undefined : image.get_bytes();
  if (png && png.length <= MAX_IMAGE_BYTES) return copy("image/png", png);
  const opaque = onWhite(image);
  for (const quality of JPEG_QUALITIES) {
    const jpeg = opaque.get_bytes_jpeg(quality);
    if (jpeg.length <= MAX_IMAGE_BYTES) return copy("image/jpeg", jpeg);
  }
  throw new Error("Even a small copy has too many bytes");
}

function decode(bytes: Buffer): PhotonImage {
  try {
    return PhotonImage.new_from_byteslice(bytes);
  } catch {
    // The library's own message is only "unreachable".
    throw new Error("It is damaged, or in a form that cannot be decoded");
  }
}

function upright(image: PhotonImage, orientation: number): PhotonImage {
  if (orientation < 2 || orientation > 8) return image;
  const [width, height] = [image.get_width(), image.get_height()];
  const swapsSides = orientation >= 5;
  const flipsX = [2, 3, 7, 8].includes(orientation);
  const flipsY = [3, 4, 6, 7].includes(orientation);
  const from = new Uint32Array(image.get_raw_pixels().buffer);
  const to = new Uint32Array(from.length);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      const x = flipsX ? width - 1 - column : column;
      const y = flipsY ? height - 1 - row : row;
      to[swapsSides ? x * height + y : y * width + x] = from[row * width + column] ?? 0;
    }
  }
  return new PhotonImage(new Uint8Array(to.buffer), swapsSides ? height : width, swapsSides ? width : height);
}

/** JPEG has no transparency, and dark text on a transparent ground would turn all black. */
function onWhite(image: PhotonImage): PhotonImage {
  const pixels = image.get_raw_pixels();
  const blended = pixels.map((value, at) => {
    const alpha = pixels[at - (at % 4) + 3] ?? 255;
    return at % 4 === 3 ? 255 : (value * alpha) / 255 + 255 - alpha;
  });
  return new PhotonImage(blended, image.get_width(), image.get_height());
}

void serve(scale);
