import type { Declaring } from './declaring.js'

export function declareQa(_: Declaring): void {}
