{-# LANGUAGE InterruptibleFFI, MagicHash, UnliftedFFITypes #-}
-- Each function makes GHC emit a different family of bytecode instructions.
module Machine where

import Control.Concurrent
import Control.Exception
import Control.Monad
import Data.Int
import Data.Word
import Foreign
import Foreign.C
import GHC.Conc
import GHC.Exts
import System.Mem
import System.Timeout

data Packed = Packed {-# UNPACK #-} !Int8 Float# {-# UNPACK #-} !Word16 Double# Float# Char# [Int]

data Many = A | B | C | D | E | F | G Int | H | I Char | J deriving (Eq, Ord, Show)

packed :: Packed -> String
packed (Packed a b c d e f g) = show (a, F# b, c, D# d, F# e, C# f, g)

literals :: Int# -> Word# -> Double# -> Float# -> Char# -> [Int]
literals i w d f c =
  [ case i of -5# -> 0; 0# -> 1; 7# -> 2; _ -> 3,
    case w of 0## -> 0; 18446744073709551615## -> 1; 9## -> 2; _ -> 3,
    case D# d of 0.5 -> 0; -2.0 -> 1; 8.0 -> 2; _ -> 3,
    case F# f of 0.5 -> 0; -2.0 -> 1; 8.0 -> 2; _ -> 3,
    case c of 'a'# -> 0; 'm'# -> 1; 'z'# -> 2; _ -> 3
  ]

halve :: Double# -> Float# -> Double#
halve d f = d /## float2Double# f

wide :: Int -> Int -> Int -> Int -> Int -> Int -> Int -> Int -> Int -> [Int]
wide a b c d e f g h i = [a, b, c, d, e, f, g, h, i]

-- Each inner continuation reads a variable from the frame below its own.
nested :: Int -> Int
nested 0 = 0
nested n = case (case (case nested (n - 1) of I# a -> I# a + n) of I# b -> I# b + n) of I# c -> I# c - n

foreign import ccall unsafe "ldexp" scale :: Double -> CInt -> Double
foreign import ccall safe "fabsf" magnitude :: Float -> Float
foreign import ccall safe "toupper" upper :: CInt -> CInt
foreign import ccall safe "srand" seed :: CUInt -> IO ()
foreign import ccall interruptible "sleep" nap :: CUInt -> IO CUInt
foreign import ccall safe "close" close :: CInt -> IO CInt
foreign import ccall "&labs" absolute :: FunPtr (CLong -> CLong)
foreign import ccall "dynamic" through :: FunPtr (CLong -> CLong) -> CLong -> CLong

calls :: IO ()
calls = do
  print (scale 1.5 4, magnitude (-2.5), upper 97, through absolute (-9))
  seed 1
  print =<< ((,) <$> close (-1) <*> fmap (== eBADF) getErrno)
  print =<< timeout 50000 (nap 100)

-- A thunk that an exception interrupts goes on from where it was.
resumed :: IO ()
resumed = do
  let total = foldr (+) 0 [1 .. 400000 :: Int]
      attempt limit = timeout limit (evaluate total) >>= maybe (performGC >> attempt (2 * limit)) print
  attempt 500

threads :: IO ()
threads = do
  count <- newTVarIO (0 :: Int)
  done <- newEmptyMVar
  forM_ [1 .. 8] $ \k -> forkIO (replicateM_ 500 (atomically (readTVar count >>= writeTVar count . (+ k))) >> putMVar done ())
  replicateM_ 8 (takeMVar done)
  print =<< readTVarIO count
  print =<< timeout 50000 (let spin () = spin () in evaluate (spin ()) :: IO ())
