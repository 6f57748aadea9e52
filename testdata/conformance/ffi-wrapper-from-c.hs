-- C calls "wrapper" stubs and exports: with arguments that just fill and just overflow each kind
-- of register, with every type of result, and with its callee-saved registers intact afterwards.
import Control.Monad
import Foreign
import Foreign.C
import System.IO
import System.Mem

type I = Int64
type D = Double
type Five = I -> I -> I -> I -> I -> IO I
type Six = I -> Five
type Seven = I -> Six
type Eight = D -> D -> D -> D -> D -> D -> D -> D -> IO D
type Nine = D -> Eight
-- The sixth integer comes after floating-point arguments that are already on the stack.
type Late = D -> D -> D -> D -> D -> D -> D -> D -> Float -> D -> Int8 -> Word16 -> Int32 -> I -> Ptr () -> Word8
         -> Float -> Int16 -> D -> I -> IO Float

foreign import ccall "wrapper" five :: Five -> IO (FunPtr Five)
foreign import ccall "wrapper" six :: Six -> IO (FunPtr Six)
foreign import ccall "wrapper" seven :: Seven -> IO (FunPtr Seven)
foreign import ccall "wrapper" eight :: Eight -> IO (FunPtr Eight)
foreign import ccall "wrapper" nine :: Nine -> IO (FunPtr Nine)
foreign import ccall "wrapper" late :: Late -> IO (FunPtr Late)
foreign import ccall "wrapper" int8 :: IO Int8 -> IO (FunPtr (IO Int8))
foreign import ccall "wrapper" word16 :: IO Word16 -> IO (FunPtr (IO Word16))
foreign import ccall "wrapper" pointer :: IO (Ptr ()) -> IO (FunPtr (IO (Ptr ())))
foreign import ccall "wrapper" unit :: IO () -> IO (FunPtr (IO ()))
foreign import ccall "wrapper" pureFloat :: (Float -> Float) -> IO (FunPtr (Float -> Float))
foreign export ccall "exported_late" showLate :: Late
foreign import ccall "call_all" callAll :: Ptr (FunPtr ()) -> CLong -> IO ()

say :: Show a => a -> IO ()
say x = performMajorGC >> print x >> hFlush stdout

showLate :: Late
showLate a b c d e f g h i j k l m n o p q r s t =
  i + q <$ say ([a, b, c, d, e, f, g, h, j, s], [i, q], (k, l, m, n, o `minusPtr` nullPtr, p, r, t))

main :: IO ()
main = do
  let total xs = sum xs <$ say xs
      total :: (Show a, Num a) => [a] -> IO a
      untyped :: IO (FunPtr a) -> IO (FunPtr ())
      untyped = fmap castFunPtr
  stubs <- sequence
    [ untyped $ five $ \a b c d e -> total [a, b, c, d, e]
    , untyped $ six $ \a b c d e f -> total [a, b, c, d, e, f]
    , untyped $ seven $ \a b c d e f g -> total [a, b, c, d, e, f, g]
    , untyped $ eight $ \a b c d e f g h -> total [a, b, c, d, e, f, g, h]
    , untyped $ nine $ \a b c d e f g h i -> total [a, b, c, d, e, f, g, h, i]
    , untyped (late showLate)
    , untyped (int8 (pure (-128)))
    , untyped (word16 (pure 65535))
    , untyped (pointer (pure (nullPtr `plusPtr` 0x123456789)))
    , untyped (unit (say ()))
    , untyped (pureFloat (* 3)) ]
  withArray stubs (`callAll` 10)
  forM_ stubs freeHaskellFunPtr
