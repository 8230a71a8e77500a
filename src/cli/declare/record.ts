import type { Declaring } from './declaring.js'

export function declareRecord(_: Declaring): void {}
