import type { Declaring } from './declaring.js'

export function declareBench(_: Declaring): void {}
