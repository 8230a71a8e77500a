import type { Declaring } from './declaring.js'

export function declareReport(_: Declaring): void {}
