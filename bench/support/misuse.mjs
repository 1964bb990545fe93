/** Bad arguments or bad data. It is shown without a stack. */
export class Misuse extends Error {}
