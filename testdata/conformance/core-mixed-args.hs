{-# LANGUAGE MagicHash, UnboxedTuples #-}
-- Functions of many Int#, Double#, Float# and pointer arguments keep them all when the heap or
-- stack check at their entry fails, when they wait in a partial application, and when they are
-- results. There is a function for each canned argument pattern, and for both sizes of bitmap.
import Control.Exception
import Control.Monad
import GHC.Exts
import System.Mem

-- Each function below allocates on entry, so that it has a heap check.
data Value = N Int# | D Double# | F Float# | P [Value]

digest :: Value -> Double
digest (N n) = fromIntegral (I# n)
digest (D d) = D# d
digest (F f) = D# (float2Double# f)
digest (P vs) = foldl (\h v -> h * 1.0625 + digest v) 1 vs

type V = Value

{-# NOINLINE hide #-}
hide :: a -> a
hide x = x

-- A new object each time, which only the callee keeps alive.
{-# NOINLINE box #-}
box :: Int# -> Value
box i = P [N i]

{-# NOINLINE n_ #-}
n_ :: Int# -> V
n_ a = P [N a]
{-# NOINLINE f_ #-}
f_ :: Float# -> V
f_ a = P [F a]
{-# NOINLINE d_ #-}
d_ :: Double# -> V
d_ a = P [D a]
{-# NOINLINE p_ #-}
p_ :: V -> V
p_ a = P [a]
{-# NOINLINE nn_ #-}
nn_ :: Int# -> Int# -> V
nn_ a b = P [N a, N b]
{-# NOINLINE np_ #-}
np_ :: Int# -> V -> V
np_ a b = P [N a, b]
{-# NOINLINE pn_ #-}
pn_ :: V -> Int# -> V
pn_ a b = P [a, N b]
{-# NOINLINE pp_ #-}
pp_ :: V -> V -> V
pp_ a b = P [a, b]
{-# NOINLINE nnn_ #-}
nnn_ :: Int# -> Int# -> Int# -> V
nnn_ a b c = P [N a, N b, N c]
{-# NOINLINE nnp_ #-}
nnp_ :: Int# -> Int# -> V -> V
nnp_ a b c = P [N a, N b, c]
{-# NOINLINE npn_ #-}
npn_ :: Int# -> V -> Int# -> V
npn_ a b c = P [N a, b, N c]
{-# NOINLINE npp_ #-}
npp_ :: Int# -> V -> V -> V
npp_ a b c = P [N a, b, c]
{-# NOINLINE pnn_ #-}
pnn_ :: V -> Int# -> Int# -> V
pnn_ a b c = P [a, N b, N c]
{-# NOINLINE pnp_ #-}
pnp_ :: V -> Int# -> V -> V
pnp_ a b c = P [a, N b, c]
{-# NOINLINE ppn_ #-}
ppn_ :: V -> V -> Int# -> V
ppn_ a b c = P [a, b, N c]
{-# NOINLINE ppp_ #-}
ppp_ :: V -> V -> V -> V
ppp_ a b c = P [a, b, c]
{-# NOINLINE pppp_ #-}
pppp_ :: V -> V -> V -> V -> V
pppp_ a b c d = P [a, b, c, d]
{-# NOINLINE ppppp_ #-}
ppppp_ :: V -> V -> V -> V -> V -> V
ppppp_ a b c d e = P [a, b, c, d, e]
{-# NOINLINE pppppp_ #-}
pppppp_ :: V -> V -> V -> V -> V -> V -> V
pppppp_ a b c d e g = P [a, b, c, d, e, g]
{-# NOINLINE ppppppp_ #-}
ppppppp_ :: V -> V -> V -> V -> V -> V -> V -> V
ppppppp_ a b c d e g h = P [a, b, c, d, e, g, h]
{-# NOINLINE pppppppp_ #-}
pppppppp_ :: V -> V -> V -> V -> V -> V -> V -> V -> V
pppppppp_ a b c d e g h j = P [a, b, c, d, e, g, h, j]
{-# NOINLINE dpfn_ #-}
dpfn_ :: Double# -> V -> Float# -> Int# -> V
dpfn_ a b c d = P [D a, b, F c, N d]
{-# NOINLINE dddddddd_ #-}
dddddddd_ :: Double# -> Double# -> Double# -> Double# -> Double# -> Double# -> Double# -> Double# -> V
dddddddd_ a b c d e g h j = P [D a, D b, D c, D d, D e, D g, D h, D j]
{-# NOINLINE ffffffff_ #-}
ffffffff_ :: Float# -> Float# -> Float# -> Float# -> Float# -> Float# -> Float# -> Float# -> V
ffffffff_ a b c d e g h j = P [F a, F b, F c, F d, F e, F g, F h, F j]
{-# NOINLINE nnnnnnnn_ #-}
nnnnnnnn_ :: Int# -> Int# -> Int# -> Int# -> Int# -> Int# -> Int# -> Int# -> V
nnnnnnnn_ a b c d e g h j = P [N a, N b, N c, N d, N e, N g, N h, N j]
{-# NOINLINE dfdfdfdfnpnpnpnp_ #-}
dfdfdfdfnpnpnpnp_ :: Double# -> Float# -> Double# -> Float# -> Double# -> Float# -> Double# -> Float# ->
    Int# -> V -> Int# -> V -> Int# -> V -> Int# -> V -> V
dfdfdfdfnpnpnpnp_ a b c d e g h j k l m n o q r s =
  P [D a, F b, D c, F d, D e, F g, D h, F j, N k, l, N m, n, N o, q, N r, s]
{-# NOINLINE sixty #-}
sixty :: V -> Double# -> Int# -> Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# ->
    Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# ->
    Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# ->
    Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# ->
    Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# -> Float# -> V -> Double# -> Int# ->
    Float# -> V
sixty x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27
    x28 x29 x30 x31 x32 x33 x34 x35 x36 x37 x38 x39 x40 x41 x42 x43 x44 x45 x46 x47 x48 x49 x50 x51 x52 x53
    x54 x55 x56 x57 x58 x59 =
  P [x0, D x1, N x2, F x3, x4, D x5, N x6, F x7, x8, D x9, N x10, F x11, x12, D x13, N x14, F x15, x16,
    D x17, N x18, F x19, x20, D x21, N x22, F x23, x24, D x25, N x26, F x27, x28, D x29, N x30, F x31, x32,
    D x33, N x34, F x35, x36, D x37, N x38, F x39, x40, D x41, N x42, F x43, x44, D x45, N x46, F x47, x48,
    D x49, N x50, F x51, x52, D x53, N x54, F x55, x56, D x57, N x58, F x59]

calls :: [(String, Int# -> Value)]
calls =
  [ ("n", \i -> n_ (i +# 0#))
  , ("f", \i -> f_ (int2Float# i))
  , ("d", \i -> d_ (int2Double# i))
  , ("p", \i -> p_ (box (i +# 0#)))
  , ("nn", \i -> nn_ (i +# 0#) (i +# 1#))
  , ("np", \i -> np_ (i +# 0#) (box (i +# 1#)))
  , ("pn", \i -> pn_ (box (i +# 0#)) (i +# 1#))
  , ("pp", \i -> pp_ (box (i +# 0#)) (box (i +# 1#)))
  , ("nnn", \i -> nnn_ (i +# 0#) (i +# 1#) (i +# 2#))
  , ("nnp", \i -> nnp_ (i +# 0#) (i +# 1#) (box (i +# 2#)))
  , ("npn", \i -> npn_ (i +# 0#) (box (i +# 1#)) (i +# 2#))
  , ("npp", \i -> npp_ (i +# 0#) (box (i +# 1#)) (box (i +# 2#)))
  , ("pnn", \i -> pnn_ (box (i +# 0#)) (i +# 1#) (i +# 2#))
  , ("pnp", \i -> pnp_ (box (i +# 0#)) (i +# 1#) (box (i +# 2#)))
  , ("ppn", \i -> ppn_ (box (i +# 0#)) (box (i +# 1#)) (i +# 2#))
  , ("ppp", \i -> ppp_ (box (i +# 0#)) (box (i +# 1#)) (box (i +# 2#)))
  , ("pppp", \i -> pppp_ (box (i +# 0#)) (box (i +# 1#)) (box (i +# 2#)) (box (i +# 3#)))
  , ("ppppp", \i -> ppppp_ (box (i +# 0#)) (box (i +# 1#)) (box (i +# 2#)) (box (i +# 3#)) (box (i +# 4#)))
  , ("pppppp", \i -> pppppp_ (box (i +# 0#)) (box (i +# 1#)) (box (i +# 2#)) (box (i +# 3#)) (box (i +# 4#))
      (box (i +# 5#)))
  , ("ppppppp", \i -> ppppppp_ (box (i +# 0#)) (box (i +# 1#)) (box (i +# 2#)) (box (i +# 3#))
      (box (i +# 4#)) (box (i +# 5#)) (box (i +# 6#)))
  , ("pppppppp", \i -> pppppppp_ (box (i +# 0#)) (box (i +# 1#)) (box (i +# 2#)) (box (i +# 3#))
      (box (i +# 4#)) (box (i +# 5#)) (box (i +# 6#)) (box (i +# 7#)))
  , ("dpfn", \i -> dpfn_ 0.5## (box (i +# 1#)) 2.25# (i +# 3#))
  , ("dddddddd", \i -> dddddddd_ (int2Double# i) 1.5## 2.5## 3.5## 4.5## 5.5## 6.5## 7.5##)
  , ("ffffffff", \i -> ffffffff_ (int2Float# i) 1.25# 2.25# 3.25# 4.25# 5.25# 6.25# 7.25#)
  , ("nnnnnnnn", \i -> nnnnnnnn_ (i +# 0#) (i +# 1#) (i +# 2#) (i +# 3#) (i +# 4#) (i +# 5#) (i +# 6#)
      (i +# 7#))
  , ("dfdfdfdfnpnpnpnp", \i -> dfdfdfdfnpnpnpnp_ 0.5## 1.25# 2.5## 3.25# 4.5## 5.25# 6.5## 7.25# (i +# 8#)
      (box (i +# 9#)) (i +# 10#) (box (i +# 11#)) (i +# 12#) (box (i +# 13#)) (i +# 14#) (box (i +# 15#)))
  , ("sixty", \i -> sixty (box (i +# 0#)) 1.5## (i +# 2#) 3.25# (box (i +# 4#)) 5.5## (i +# 6#) 7.25#
      (box (i +# 8#)) 9.5## (i +# 10#) 11.25# (box (i +# 12#)) 13.5## (i +# 14#) 15.25# (box (i +# 16#))
      17.5## (i +# 18#) 19.25# (box (i +# 20#)) 21.5## (i +# 22#) 23.25# (box (i +# 24#)) 25.5## (i +# 26#)
      27.25# (box (i +# 28#)) 29.5## (i +# 30#) 31.25# (box (i +# 32#)) 33.5## (i +# 34#) 35.25#
      (box (i +# 36#)) 37.5## (i +# 38#) 39.25# (box (i +# 40#)) 41.5## (i +# 42#) 43.25# (box (i +# 44#))
      45.5## (i +# 46#) 47.25# (box (i +# 48#)) 49.5## (i +# 50#) 51.25# (box (i +# 52#)) 53.5## (i +# 54#)
      55.25# (box (i +# 56#)) 57.5## (i +# 58#) 59.25#)
  , ("unknown", \i -> hide dfdfdfdfnpnpnpnp_ 1.5## 2.5# 3.5## 4.5# 5.5## 6.5# 7.5## 8.5#
      i (box i) 9# (box 10#) 11# (box 12#) 13# (box 14#))
  , ("Double# result", \i -> case double i of (# v, d #) -> P [v, D d, D (onlyDouble i)])
  , ("Float# result", \i -> P [F (onlyFloat i), box i])
  , ("Int# result", \i -> P [N (onlyInt i), box i])
  , ("wide result", \i -> case wide i of (# a, b, c, d, e, g, h, j #) -> P [a, D b, N c, F d, e, D g, N h, j]) ]

{-# NOINLINE onlyDouble #-}
onlyDouble :: Int# -> Double#
onlyDouble i = int2Double# i
{-# NOINLINE onlyFloat #-}
onlyFloat :: Int# -> Float#
onlyFloat i = int2Float# i
{-# NOINLINE onlyInt #-}
onlyInt :: Int# -> Int#
onlyInt i = i +# 1#
{-# NOINLINE double #-}
double :: Int# -> (# V, Double# #)
double i = (# box i, int2Double# i #)
{-# NOINLINE wide #-}
wide :: Int# -> (# V, Double#, Int#, Float#, V, Double#, Int#, V #)
wide i = (# box i, 1.5##, i, 2.5#, box 3#, int2Double# i, 4#, box 5# #)

-- Recurses until stack chunks overflow at its entry, with arguments in registers and on the stack.
{-# NOINLINE deep #-}
deep :: Int# -> Double# -> V -> Float# -> V -> Double# -> Int# -> V -> Float# -> Int# -> V -> Double#
deep 0# a b c d e g h j k l = case digest (P [D a, b, F c, d, D e, N g, h, F j, N k, l]) of D# r -> r
deep n a b c d e g h j k l = deep (n -# 1#) e d j h a k l c g b +## a +## float2Double# j +## int2Double# g

-- Gives a function its arguments a few at a time, with the collector in between.
partial :: Int -> IO Double
partial (I# i) = do
  f1 <- pause (hide dfdfdfdfnpnpnpnp_ 1.5##)
  f2 <- pause (f1 2.5# 3.5## 4.5#)
  f3 <- pause (f2 5.5## 6.5# 7.5## 8.5# i (box i))
  f4 <- pause (f3 9# (box 10#) 11#)
  g1 <- pause (hide sixty (box (i +# 0#)) 1.5## (i +# 2#))
  g2 <- pause (g1 3.25# (box (i +# 4#)) 5.5## (i +# 6#) 7.25# (box (i +# 8#)) 9.5## (i +# 10#) 11.25#
      (box (i +# 12#)) 13.5## (i +# 14#) 15.25# (box (i +# 16#)) 17.5## (i +# 18#) 19.25# (box (i +# 20#))
      21.5## (i +# 22#) 23.25# (box (i +# 24#)) 25.5## (i +# 26#) 27.25# (box (i +# 28#)) 29.5## (i +# 30#)
      31.25# (box (i +# 32#)) 33.5## (i +# 34#) 35.25# (box (i +# 36#)) 37.5## (i +# 38#) 39.25#
      (box (i +# 40#)) 41.5## (i +# 42#) 43.25# (box (i +# 44#)) 45.5## (i +# 46#) 47.25# (box (i +# 48#))
      49.5## (i +# 50#) 51.25# (box (i +# 52#)) 53.5## (i +# 54#) 55.25# (box (i +# 56#)) 57.5## (i +# 58#))
  pure $! digest (P [f4 (box 12#) 13# (box 14#), f4 (box 15#) 16# (box i), g2 59.25#])
  where pause :: a -> IO a
        pause f = evaluate f <* if even (I# i) then performMinorGC else performMajorGC

main :: IO ()
main = do
  -- Enough calls that the nursery runs out at every check sooner or later. The padding keeps
  -- that from happening at the same place each time.
  forM_ calls $ \(name, call) -> do
    let once total n@(I# i) = do
          _ <- evaluate (length (hide (replicate (n * n `rem` 7) ())))
          pure $! total + digest (call i)
    foldM once 0 [1 .. 20000] >>= \total -> putStrLn (name ++ " " ++ show total)
  print (D# (deep 50001# 1.5## (box 1#) 2.5# (box 2#) 3.5## 4# (box 3#) 5.5# 6# (box 4#)))
  mapM partial [1 .. 4] >>= print
