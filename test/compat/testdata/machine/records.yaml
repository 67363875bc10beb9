- slug: something-new
  messagePattern: new in the (?P<place>\w+)
  severity: error
  solutions: [Look at it.]

# A record with every field.
- id: 0123456789abcdef
  repo: me/game
  slug: cart-lost-a-wheel
  errorCode: E7
  errorMessage: cart {cart} lost a wheel
  messagePattern: cart (.+?) lost a wheel
  errorType: exception
  errorClass: CartError
  httpStatus: 500
  severity: warning
  filePath: src/cart.rs
  lineNumber: 7
  githubUrl: https://example.com/cart.rs#L7
  documentation: The axle broke.
  triggerScenarios: A rough road.
  commonSituations: Winter.
  solutions: ["Mend `{{cart}}`.", Buy another.]
  exampleFix: cart.mend()
  handlingStrategy: retry
  validationCode: cart.is_sound()
  typeGuard: is_cart(x)
  tryCatchPattern: cart.roll()?
  preventionTips: [Drive slowly.]
  tags: [carts]
  schemaVersion: 2
  advice: specific
  subsystem: roads
  role: final
  generic: false
  only: module
  captureNames: [cart]
  otherFiles: [src/wagon.rs]
  releases: [1.0.0..1.2.0]
  fixedIn: 1.3.0
  examples: [cart 7 lost a wheel]
  counterExamples: [cart 7 lost a race]
