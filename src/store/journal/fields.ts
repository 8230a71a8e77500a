import { z } from 'zod'

export const text = z.string()
export const texts = z.array(text)
export const tree = z.string().regex(/^[0-9a-f]{40,64}$/)
