import type { Declaring } from './declaring.js'

export function declareMine(_: Declaring): void {}
